"""The sandbox's own CMake files, scripts and blocks, on the simulator."""

HARNESS = "tests/dynamic_tiling/scripts"


def test_the_harness_runs_the_hand_written_operator(cli, sandbox):
    (sandbox / HARNESS / "test_shapes.csv").write_text("M,K,N,TA,TB\n130,300,17,0,1\r\n\n33,65,258,1,0")
    script = f"bash {HARNESS}/build.sh && bash {HARNESS}/run.sh agmm 27 0,1 && ! bash {HARNESS}/run.sh agmm 2 0,1"
    done = cli("sim", "--", "bash", "-c", script, cwd=sandbox)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("PASS") == 2
    assert "does not take this data type" in done.stdout


def test_the_code_gate_runs_the_example(cli, sandbox):
    done = cli("sim", "--", "bash", "examples/run_all_examples.sh", "0,1,2", cwd=sandbox)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PASS\nallgather_matmul: passed" in done.stdout
