"""The generated data script and run.sh, with stand-ins for the program."""

import os
import subprocess
import sys

import numpy as np
import pytest

from scaffold.model.patterns import PATTERNS
from scaffold.model.reference import golden
from scaffold.model.reference.inputs import make_inputs
from scaffold.model.storage import Storage
from tools.matrix import operator_of, spec_text

CHAIN = ["bias", "scale", "residual", "relu", "gelu", "silu", "custom"]


def add(cli, root, choices):
    text = spec_text("myop", choices)
    (root.parent / "op.yaml").write_text(text)
    done = cli("new", "--spec", root.parent / "op.yaml", "--root", root)
    assert done.returncode == 0, done.stderr
    return operator_of(text), root / "examples/myop/scripts"


@pytest.mark.parametrize(("index", "pattern"), list(enumerate(PATTERNS)))
def test_the_data_script_agrees_with_verify_and_fails_wrong_outputs(cli, sandbox, tmp_path, index, pattern):
    types = {"dtypes": ["int8"], "epilogue": ["dequant", *CHAIN]} if index % 2 else {"epilogue": CHAIN}
    op, scripts = add(cli, sandbox, {"pattern": pattern, "gather_output": bool(PATTERNS[pattern].gathered), **types})
    # An MoE layer halves N, and its A is never transposed.
    n, trans_a = (14, False) if op.pattern.combines else (7, True)
    dtype, workload, data = op.dtypes[-1], op.workload(12, n, 5, 3, (trans_a, True)), tmp_path / "data"

    def script(action):
        arguments = map(str, (dtype.code, 3, 12, n, 5, int(trans_a), 1, data))
        return subprocess.run([sys.executable, scripts / "gen_data.py", action, *arguments], capture_output=True)

    assert script("generate").returncode == 0
    inputs = make_inputs(op, workload, dtype, seed=0, exact=False)
    for rank, tensors in enumerate(inputs):
        for tensor in op.inputs:
            stored = Storage(tensor, op.dtype_of(tensor, dtype), workload).to_bytes(tensors[tensor.name])
            assert (data / tensor.file(rank)).read_bytes() == stored.tobytes()
    assert script("compare").returncode == 1  # There are no outputs yet.

    for rank, outputs in enumerate(golden.expected(op, inputs, dtype)):
        for tensor in op.outputs:
            whole = np.zeros(tensor.dims(workload), op.dtype_of(tensor, dtype).numpy)
            whole[: len(outputs[tensor.name].value)] = outputs[tensor.name].value
            Storage(tensor, op.dtype_of(tensor, dtype), workload).write(whole, data / tensor.file(rank))
    assert script("compare").returncode == 0

    for wrong in (np.nan, 9):
        values = np.fromfile(data / "output_2.bin", op.output_dtype(dtype).numpy)
        values[3] = wrong
        values.tofile(data / "output_2.bin")
        done = script("compare")
        assert (done.returncode, b"output_2.bin: 1 wrong values; element 3" in done.stdout) == (1, True)


RIGHT = """python3 -c 'import numpy, sys
numpy.fromfile(f"{sys.argv[1]}/golden_d_{sys.argv[2]}.bin", "f4").astype("f2").tofile(f"{sys.argv[1]}/output_{sys.argv[2]}.bin")
' "$7" "$2"
"""  # noqa: E501


@pytest.mark.parametrize(
    ("program", "code", "message"),
    [
        (RIGHT, 0, "M=6 K=3 N=2 on 2 ranks\n[PASS]"),
        ('head -c $(($4 * $5 * 2)) /dev/zero >"$7/output_$2.bin"', 1, "wrong values"),
        ('[ "$2" = 1 ] && exit 7; exec sleep 600', 1, "rank 1 ended with status 7"),
        ("exec sleep 600", 1, "did not finish in 1 seconds"),
    ],
    ids=["right", "wrong", "crash", "hang"],
)
def test_run_sh_passes_only_right_numbers(cli, make_sandbox, tmp_path, program, code, message):
    root = make_sandbox(tmp_path / "a b 目录")
    _, scripts = add(cli, root, {})
    (scripts / "test_shapes.csv").write_bytes(b"\xef\xbb\xbfM,K,N\r\n4,4,4\r\n\r\n6,3,2")
    (root / "build/bin").mkdir(parents=True)
    (root / "build/bin/myop").write_text(f"#!/bin/bash\n{program}\n")
    (root / "build/bin/myop").chmod(0o755)
    env = {**os.environ, "SHMEM_HOME_PATH": "unused", "TIMEOUT": "1" if "finish" in message else "300"}
    done = subprocess.run(["bash", scripts / "run.sh", "0,1"], env=env, capture_output=True, text=True, timeout=200)
    assert done.returncode == code
    assert message in done.stdout + done.stderr
