"""`schema --save`: the JSON Schema, in the place where saved specs tell editors to look."""

from pathlib import Path

from scaffold.plan import Draft, Plan
from scaffold.spec.saved import SCHEMA_FILE
from scaffold.spec.schema import schema_text


def plan_schema(root: Path) -> Plan:
    draft = Draft(root)
    draft.write(SCHEMA_FILE, schema_text().encode())
    return draft.plan(["Editors with the YAML language server now check and complete each operator.yaml."])
