"""The README's picture says what the operator's own reference does."""

from xml.etree import ElementTree

import numpy as np
import pytest

from scaffold.render.picture.flow import FlowStage, Holding, flow
from scaffold.render.picture.overlap import lanes
from scaffold.render.picture.svg import picture
from tools.matrix import catalogue, operator_of, spec_text
from tools.programs import random_choices

COLLECTIVES = {"allgather": {}, "alltoall": {}, "alltoall by columns": {"pattern": "alltoall", "split": "columns"}}


def test_it_names_each_tensor_once_and_stays_on_its_page():
    operators = [*catalogue().values(), *(operator_of(spec_text("myop", random_choices(seed))) for seed in range(14))]
    for op in operators:
        named = [name for each in flow(op) for name in (each.tensors if isinstance(each, Holding) else each.operands)]
        expected = [f"{each.name} {each.shape_text}" for each in op.tensors]
        assert sorted(name for name in named if not name.startswith("x ")) == sorted(expected)
        root = ElementTree.fromstring(picture(op))
        assert "not a measurement" in "".join(root.itertext())
        for box in (each.attrib for each in root.findall("{*}rect[@x]")):
            assert 0 <= float(box["x"]) <= float(root.attrib["width"]) - float(box["width"])
            assert 0 <= float(box["y"]) <= float(root.attrib["height"]) - float(box["height"])


@pytest.mark.parametrize("name", COLLECTIVES)
def test_the_parts_land_where_the_reference_puts_them(name):
    op = operator_of(spec_text("myop", {"pattern": name, **COLLECTIVES[name]}))
    before, _, after = flow(op)

    def drawn(holding, rank):
        """Each part is filled with a number for where it comes from and where it goes."""
        blocks = []
        for part in holding.matrix.parts(rank):
            target = int(part.label[-1]) if name != "allgather" else 0
            blocks.append(np.full((int(4 * part.height), int(4 * part.width)), 10 * part.origin + target))
        return np.concatenate(blocks, axis=int(holding.matrix.side_by_side))

    for rank, result in enumerate(op.pattern.reference([{"a": drawn(before, rank)} for rank in (0, 1)])):
        assert np.array_equal(result["d"], drawn(after, rank))


def test_a_moe_layer_goes_to_the_experts_and_back():
    op = operator_of(spec_text("myop", {"pattern": "moe_ffn"}))
    stages = [each.title for each in flow(op) if isinstance(each, FlowStage)]
    assert stages == ["AllToAllV", "GroupedMatMul", "SwiGLU", "GroupedMatMul", "AllToAllV + Combine"]
    assert [start for start, _ in lanes(op)] == [0, 1, 2, 3, 4, 8]


@pytest.mark.parametrize(
    ("step", "last"), [("bias", [["AllReduce", "Bias"]]), ("rmsnorm", [["AllReduce"], ["RMSNorm"]])]
)
def test_only_maths_on_whole_rows_follows_the_exchange_in_a_lane_of_its_own(step, last):
    op = operator_of(spec_text("myop", {"epilogue": [step]}))
    assert [lane.titles for _, lane in lanes(op)] == [["MatMul"], *last]


def test_it_follows_the_language_of_the_readme():
    assert "示意图，并非实测" in picture(operator_of(spec_text("myop", {"language": "zh"})))
