"""File changes as data, previewed as a patch or applied all at once."""

from scaffold.plan.changes import Change, Draft, Plan
from scaffold.plan.journal import apply
from scaffold.plan.lock import hold, planned, settle
from scaffold.plan.patch import as_patch

__all__ = ["Change", "Draft", "Plan", "apply", "as_patch", "hold", "planned", "settle"]
