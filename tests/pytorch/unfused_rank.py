"""One of two ranks. It runs each example's unfused.py, in place of the operator, through the example's own test."""

import importlib
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import torch.distributed as dist

MODULES = ("test_torch", "unfused", "gen_data", "maths", "bounds", "custom_step")


def run_data_script(case, action):
    """In this process, since starting Python for each would take most of the time."""

    def run(command, **_):
        sys.argv = [str(word) for word in command[1:]]
        importlib.import_module("gen_data").main()

    sys.modules["test_torch"].subprocess = SimpleNamespace(run=run)
    case.run_data_script(action)


def check(example, rank):
    test = importlib.import_module("test_torch")
    case = test.Case(next(iter(test.DTYPES)), 24, 40, 72, 2, example / "data")
    if rank == 0:
        run_data_script(case, "generate")
    dist.barrier()
    inputs = test.load_inputs(case, rank)
    results = test.unfused(*inputs.values(), *test.SCALARS.values())
    test.compare_with_unfused(case, rank, results, inputs)

    spoilt = results["d"].clone()
    spoilt[0, 0] = -100 if spoilt[0, 0] > 0 else 100
    try:
        test.compare_with_unfused(case, rank, {**results, "d": spoilt}, inputs)
    except AssertionError as error:
        assert "d has 1 wrong values; element 0" in str(error)
    else:
        raise AssertionError("a wrong value passes")

    # Past the last token, the operator's results have rows of zeros.
    rows = json.loads((example / "rows.json").read_text())
    whole = {name: each.new_zeros(rows[name], *each.shape[1:]) for name, each in results.items()}
    for name, each in results.items():
        whole[name][: len(each)] = each
    test.save_outputs(case, rank, whole)
    dist.barrier()
    if rank == 0:
        run_data_script(case, "compare")


def main(rank, meeting, *examples):
    dist.init_process_group("gloo", f"file://{meeting}", rank=int(rank), world_size=2)
    for example in map(Path, examples):
        print(example.name, flush=True)
        for name in MODULES:
            sys.modules.pop(name, None)
        sys.path.insert(0, str(example / "scripts"))
        check(example, int(rank))
        sys.path.pop(0)
    dist.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
