"""Reading msprof's files, and writing winners into a spec."""

import pytest

from scaffold.bench.msprof import Unreadable, task_durations
from scaffold.generate.lifecycle.tuned import plan_save
from scaffold.model.dtypes import FP16
from scaffold.model.sizes import Comm, Tile, Tiling, Workload
from scaffold.plan import apply, hold

HEADER = "Op Name,Task Start Time(us),Task Duration(us)\n"
OLD = "{m: 8, n: 8, k: 8, ranks: 2, m0: 128, interval: 1, tile_m: 2, block_m: 2, data_split: 16, npu_split: 1}"
OTHER = OLD.replace("m: 8", "m: 9")
NEW = (
    "{m: 8, n: 8, k: 8, ranks: 2, dtype: fp16, transpose: nn, "
    "m0: 256, interval: 4, tile_m: 32, block_m: 32, data_split: 8, npu_split: 2}"
)


def durations(tmp_path, text, expected):
    folder = tmp_path / "PROF_1/mindstudio_profiler_output"
    folder.mkdir(parents=True)
    (folder / "op_summary_1.csv").write_text(text)
    return task_durations(tmp_path, expected)


def test_tasks_come_in_starting_order_without_the_libraries_own(tmp_path):
    assert durations(tmp_path, HEADER + 'k,"30.5\t",3\nbarrier_all,5,9\n"k<a, b>",10,1.5\n', 2) == [1.5, 3]


@pytest.mark.parametrize(
    ("text", "told"),
    [(HEADER + "k,1,1\n", "has 1 tasks"), (HEADER + "k,1,1\nk,2,N/A\n", "'N/A'"), ("Op Name\nk\nk\n", "no column")],
)
def test_no_time_is_guessed_from_a_summary_that_does_not_add_up(tmp_path, text, told):
    with pytest.raises(Unreadable, match=told):
        durations(tmp_path, text, 2)


def save(tmp_path, tail, newline="\n"):
    head = "name: op  # 名字\nabbr: op\n"
    (tmp_path / "operator.yaml").write_bytes((head + tail).replace("\n", newline).encode())
    results = [(Workload(8, 8, 8, 2), Tiling(Tile(256, 128, 256, 64), Comm(4, 32, 32, 8, 2)))]
    with hold(tmp_path):
        apply(plan_save(tmp_path, "operator.yaml", FP16, results))
    assert not plan_save(tmp_path, "operator.yaml", FP16, results).changes
    text = (tmp_path / "operator.yaml").read_bytes().decode()
    assert text.count("\n") == text.count(newline)
    assert text.replace(newline, "\n").startswith(head)
    return text.replace(newline, "\n").removeprefix(head)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_winner_replaces_its_own_entry_and_nothing_else(tmp_path, newline):
    spec = "tuned:\n- {}\n# mine\n- " + OTHER + "  # keep\n\n# about gate\ngate: true\n"
    assert save(tmp_path, spec.replace("{}", OLD), newline) == spec.replace("{}", NEW)


@pytest.mark.parametrize("tail", ["", "tuned: []\n", "tuned:\n", f"tuned: [{OLD}]"])
def test_the_list_is_made_where_there_is_none_to_add_to(tmp_path, tail):
    assert save(tmp_path, tail).endswith(f"tuned:\n  - {NEW}\n")
