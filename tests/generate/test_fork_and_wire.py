import re
import shutil
import subprocess

import pytest

from scaffold.check import check_tree
from scaffold.checkout import Checkout, TouchPoints
from scaffold.checkout.index import TreeIndex
from scaffold.errors import BadInput
from scaffold.generate.fork.command import plan_fork
from scaffold.generate.wire.command import plan_wire
from scaffold.model.dtypes import FP16
from scaffold.model.names import Names
from scaffold.plan import apply, hold
from scaffold.verify.under_test import find_operators

DT = "tests/dynamic_tiling"
IMPL, RUN = f"{DT}/impl/kernel_fp16.cpp", f"{DT}/scripts/run.sh"
PARENT = "examples/allgather_matmul"


def read(root, path):
    return (root / path).read_text(encoding="utf-8")


def edit(root, path, pattern, replacement):
    text, count = re.subn(pattern, replacement, read(root, path))
    assert count, f"{path} has no {pattern}"
    (root / path).write_text(text, encoding="utf-8")


def applied(root, make, *arguments):
    with hold(root):
        plan = make(root, *arguments)
        apply(plan)
    return plan


def fork(root, name="wide", parent="allgather_matmul"):
    return applied(root, plan_fork, Names.derive(name, name[:2]), parent)


def faults(root, example=None):
    findings = check_tree(TreeIndex(Checkout(root)))
    return [each.rule for each in findings if each.severity != "note" and example in (None, each.example)]


def unwire(root, pattern="(?i)all_?gather_?matmul|agmm"):
    """Takes an example out of every shared file, as if its author had stopped after step 5."""
    for point in TouchPoints(Checkout(root)):
        for entry in point.entries() if (root / point.path).exists() else ():
            if re.search(pattern, entry.key) and not entry.shared:
                (root / point.path).write_bytes(point.remove((root / point.path).read_bytes(), entry.key))
    (root / RUN).write_text(read(root, RUN).replace('= "agmm"', '= "$NOBODY" -o "$KERNEL_NAME" = "other"'))


def test_a_fork_is_renamed_wired_repeatable_and_removable(cli, git, sandbox):
    command = ("new", "wide", "--abbr", "wi", "--from", "examples/allgather_matmul/")
    made = cli(*command, cwd=sandbox)
    assert made.returncode == 0, made.stderr
    assert check_tree(TreeIndex(Checkout(sandbox))) == []
    for path in [*(sandbox / "examples/wide").rglob("*.*"), sandbox / "include/catccos/dgemm/kernel/wide.hpp"]:
        assert path.stem == "operator" or not re.search("(?i)allgather_?matmul", path.read_text()), path
    assert (sandbox / "examples/wide/scripts/run.sh").stat().st_mode == (
        sandbox / PARENT / "scripts/run.sh"
    ).stat().st_mode
    assert '"wi")\n            python3 "${UTILS_PATH}/gen_data.py" "agmm" ' in read(sandbox, RUN)
    assert "nothing changed" in cli(*command, cwd=sandbox).stdout
    assert cli("remove", "wide", cwd=sandbox).returncode == 0
    assert git(sandbox, "status", "--porcelain") == ""


def test_only_whole_tokens_that_the_parent_defines_are_renamed(sandbox):
    extra = (
        "inline int Pad(int AllGatherMatmulish) { return AscendC::Pad(1); }\n"
        "inline int AllGatherMatmulBytes(int a,\n                                int b) { return Pad(a); }\n"
    )
    edit(sandbox, f"{PARENT}/allgather_matmul_device.h", "(?=#endif)", extra)
    script = '# Checks allgather_matmul.\nif kind == "allgather_matmul":\n'
    script += '    run(f"{out}/allgather_matmul", my_allgather_matmul)\n'
    (sandbox / PARENT / "scripts/allgather_matmul.py").write_text(script)
    (sandbox / PARENT / "notes.txt").write_bytes("AllGatherMatmul 说明\r\n".encode("gbk"))
    (sandbox / PARENT / "running_log.log").write_text("old")
    edit(sandbox, f"{PARENT}/scripts/run.sh", '"agmm"', '"allgather_matmul"')
    fork(sandbox)
    assert (
        "inline int WidePad(int AllGatherMatmulish) { return AscendC::Pad(1); }\n"
        "inline int WideBytes(int a,\n                     int b) { return WidePad(a); }\n"
    ) in read(sandbox, "examples/wide/wide_device.h")
    renamed = '# Checks wide.\nif kind == "allgather_matmul":\n    run(f"{out}/wide", my_allgather_matmul)\n'
    assert read(sandbox, "examples/wide/scripts/wide.py") == renamed
    assert (sandbox / "examples/wide/notes.txt").read_bytes() == "Wide 说明\r\n".encode("gbk")
    assert 'gen_data.py" "allgather_matmul" 1' in read(sandbox, "examples/wide/scripts/run.sh")
    assert not (sandbox / "examples/wide/running_log.log").exists()


def test_a_fork_does_not_inherit_its_parents_errors(sandbox):
    edit(sandbox, IMPL, r"(?s)    if \(transA\)\n.*?\n}", "    if (!transA && !transB) {\n        Go();\n    }\n}")
    edit(sandbox, IMPL, "m0 == 128", "m0 == 256")
    edit(
        sandbox,
        f"{PARENT}/allgather_matmul_device.h",
        "(?=#endif)",
        "template <int M0_> struct TileConfig { int m = M0; };\n",
    )
    assert set(faults(sandbox)) == {"transpose-skipped", "wrong-tile-config", "config-ignores-parameter"}
    plan = fork(sandbox)
    assert faults(sandbox, "wide") == []
    assert '    } else {\n        fprintf(stderr, "wi has no kernel for transA' in read(sandbox, IMPL)
    assert plan.notes[0].startswith("Unlike in allgather_matmul")


def test_a_fork_follows_its_parent_into_ifdefs_and_engine_choices(cli, git, sandbox):
    guarded = r"#ifdef RDMA_TRANSPORT\n\g<0>\n#endif"
    for dtype in ("fp16", "bf16"):
        edit(sandbox, f"{DT}/impl/kernel_{dtype}.cpp", r'(?s)#include "allg[^\n]*|template <template.*}', guarded)
    edit(sandbox, f"{DT}/include/launch_map.h", r"(?m)^REGISTER.*", guarded)
    edit(
        sandbox,
        "examples/CMakeLists.txt",
        r"    allgather_matmul\n\)((?s:.*))",
        r")\1if(RDMA)\n    add_subdirectory(allgather_matmul)\nendif()\n",
    )
    edit(
        sandbox,
        f"{DT}/main.cpp",
        r"\Z",
        "void F() { if (commType == ALLGATHER_MATMUL) { e = ACLSHMEM_DATA_OP_ROCE; } }\n",
    )
    edit(
        sandbox,
        f"{DT}/include/tiling.h",
        r"\Z",
        "int GetTilingK0(T t)\n{\nswitch (t) {\n  case ALLGATHER_MATMUL:\n return 512;\n}\n}\n",
    )
    git(sandbox, "commit", "-qam", "RDMA")
    fork(sandbox)
    assert faults(sandbox) == []
    assert {entry.guard for entry in TouchPoints(Checkout(sandbox))["registration"].entries()} == {"RDMA_TRANSPORT"}
    assert "    add_subdirectory(wide)\nendif()" in read(sandbox, "examples/CMakeLists.txt")
    assert "(commType == WIDE || commType == ALLGATHER_MATMUL)" in read(sandbox, f"{DT}/main.cpp")
    assert "  case WIDE:\n  case ALLGATHER_MATMUL:" in read(sandbox, f"{DT}/include/tiling.h")
    harness = find_operators(Checkout(sandbox), ["wide"])[0].harness([FP16])
    assert harness.needs_rdma
    assert b"#define COC_VERIFY_ENGINE ACLSHMEM_DATA_OP_ROCE\n" in harness.harness[f"{DT}/main.cpp"]
    assert cli("remove", "wide", cwd=sandbox).returncode == 0
    assert git(sandbox, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("name", "parent", "message"),
    [
        ("wide", "allgather_matmu", "Did you mean allgather_matmul"),
        ("type_num", "allgather_matmul", "TYPE_NUM"),
        ("My-Op", "allgather_matmul", "Use 'my_op'"),
    ],
)
def test_bad_forks_are_refused(sandbox, name, parent, message):
    with pytest.raises(BadInput, match=message):
        fork(sandbox, name, parent)


def test_wire_derives_the_launcher_and_the_script_lines(cli, sandbox):
    unwire(sandbox)
    edit(sandbox, f"{PARENT}/allgather_matmul_host.h", "::ALLGATHER_MATMUL;", "::UNKNOWN; sizeof(bfloat16_t);")
    wired = cli("wire", "allgather_matmul", "--abbr", "ag", cwd=sandbox)
    assert wired.returncode == 0, wired.stderr
    assert "Read over what was derived" in wired.stdout
    assert faults(sandbox) == ["abbreviation-stale"]
    assert "CocCommType::ALLGATHER_MATMUL; sizeof(uint16_t);" in read(sandbox, f"{PARENT}/allgather_matmul_host.h")
    launch = (
        "ConfigAlias<half,RowMajor,RowMajor>::Launch(stream,blockNum,fftsAddr,kernelParams,symmetricPtr,cocTiling);"
    )
    assert launch in re.sub(r"\s", "", read(sandbox, IMPL))
    generate = '"${UTILS_PATH}/gen_data.py" "agmm" 1 "${RANK_SIZE}" "${M}" "${N}" "${K}" 0 0 "${DATA_PATH}"'
    assert f'"ag")\n            python3 {generate}\n' in read(sandbox, RUN)
    assert "nothing changed" in cli("wire", "allgather_matmul", "--abbr", "ag", cwd=sandbox).stdout


def test_a_derived_launcher_follows_mains_statements(sandbox):
    unwire(sandbox)
    (sandbox / PARENT / "main.cpp").write_text("""#include "allgather_matmul_device.h"
using ElementA = bfloat16_t;
using LayoutB = Catlass::layout::ColumnMajor;
using Spare = int;
using DeviceOp = AllGatherMatmulConfig_M0_128<ElementA, LayoutB, LayoutB>::Device;
struct Options { void Parse() { m = 1; } };
int main(int argc, char **argv) {
    Options options;
    uint32_t m = options.m;
    KernelParams tensors;
    size_t bytes = op->GetWorkspaceSize(tiling);
    uint8_t *scratch{nullptr};
    if (bytes) { aclrtMalloc((void **)(&scratch), bytes, 0); }
    void *heap = shmem_malloc(SHMEM_BUFF_BYTES);
    DeviceOp::Arguments args{m, options.rankId, tensors.ptrA, scratch, (uint8_t *)heap};
    std::cout << m;
    DeviceOp deviceOp;
    deviceOp.Initialize(args);
    for (int i = 0; i < 3; i++) { deviceOp.Run(stream, 20, 0); }
}
""")
    applied(sandbox, plan_wire, "allgather_matmul", "ag")
    impl = read(sandbox, f"{DT}/impl/kernel_bf16.cpp")
    assert impl.partition("WithTile(")[2].partition("{\n")[2].partition("\n}")[0].split("\n    ") == [
        "    using ElementA = bfloat16_t;",
        "using LayoutB = Catlass::layout::ColumnMajor;",
        "using DeviceOp = typename ConfigAlias<ElementA, LayoutB, LayoutB>::Device;",
        "const uint32_t m = cocTiling.m;",
        "typename DeviceOp::Arguments args{m, static_cast<uint32_t>(shmem_my_pe()), kernelParams.ptrA, workSpace, "
        "(uint8_t *)symmetricPtr};",
        "DeviceOp deviceOp;",
        "deviceOp.Initialize(args);",
        "deviceOp.Run(stream, 20, 0);",
    ]
    assert "if (transA != 0 || transB != 1)" in impl


def test_derived_script_lines_run_in_the_harnesss_terms(sandbox):
    unwire(sandbox)
    (sandbox / PARENT / "scripts/run.sh").write_text("""DATA_DIR=`realpath ./out`
KIND=${2:-wide}
if [ "$KIND" = wide ]; then PACK=2; else PACK=1; fi
while read -r M K N; do
    python3 -c "
import sys
print('make', *sys.argv[1:])
" "$KIND" $((N / PACK)) "$DATA_DIR" --ep "$EP_SIZE"
    $EXEC_BIN &
    wait
    python3 -c "print('compare ./out/a.bin')" &
    wait
done
""")
    applied(sandbox, plan_wire, "allgather_matmul", "ag")
    points = TouchPoints(Checkout(sandbox))
    lines = [
        next(each.value for each in points[kind].entries() if each.key == "ag") for kind in ("generator", "verifier")
    ]
    script = "\n".join(["N=8 RANK_SIZE=3 DATA_PATH=data", *lines])
    done = subprocess.run(["bash", "-eu", "-c", script], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["make wide 4 data --ep 3", "compare ./output/a.bin"], done.stderr


def test_what_cannot_be_derived_is_said_and_not_faked(cli, sandbox):
    unwire(sandbox)
    edit(sandbox, f"{PARENT}/main.cpp", r"session\.symmetric", "Load(argv[9])")
    with pytest.raises(BadInput, match=r"(?s)depends on argv .*Write LaunchAllGatherMatmulFP16"):
        applied(sandbox, plan_wire, "allgather_matmul", "ag")
    assert "wide is not in the harness" in fork(sandbox).notes[0]
    assert faults(sandbox, "wide") == []
    with (sandbox / IMPL).open("a") as impl:
        impl.write("void LaunchWideFP16(int transA, int transB) { Go(transA ? 1 : 0, transB ? 1 : 0); }\n")
    applied(sandbox, plan_wire, "wide", "wi")
    assert faults(sandbox, "wide") == []
    assert TreeIndex(Checkout(sandbox)).abbreviations["wide"] == ["wi"]
    assert cli("remove", "wide", cwd=sandbox).returncode == 0
    assert not re.search('WIDE|wide|"wi"', "".join(read(sandbox, path) for path in (RUN, IMPL, "utils/info.h")))


def test_wire_refuses_a_plain_copy_and_a_taken_abbreviation(sandbox):
    shutil.copytree(sandbox / PARENT, sandbox / "examples/copy")
    with pytest.raises(BadInput, match=r"(?s)agmm stands for.*registers the name.*include guard"):
        applied(sandbox, plan_wire, "copy", "agmm")


def test_wire_gives_a_generated_operator_its_own_blocks_back(cli, git, sandbox):
    assert cli("new", "myop", "--abbr", "myop", cwd=sandbox).returncode == 0
    git(sandbox, "add", ".")
    git(sandbox, "commit", "-qm", "myop")
    git(sandbox, "checkout", "HEAD~", "--", "utils", DT)
    applied(sandbox, plan_wire, "myop", "myop")
    assert git(sandbox, "diff", "HEAD") == ""


def test_a_fork_and_a_wired_example_pass_the_harness_on_the_simulator(cli, sandbox):
    # One data type and one layout, since each kernel takes a while to compile.
    edit(sandbox, f"{DT}/include/launch_map.h", "REG.*BF16.*", "")
    (sandbox / DT / "impl/kernel_bf16.cpp").write_text("")
    edit(sandbox, IMPL, r"Layout[AB]1(?=[>,])", lambda layout: layout[0].replace("1", "0"))
    fork(sandbox)
    unwire(sandbox)
    applied(sandbox, plan_wire, "allgather_matmul", "ag")
    (sandbox / DT / "scripts/test_shapes.csv").write_text("M,K,N,Transpose A,Transpose B\n130,96,72,0,0\n")
    script = "bash scripts/build.sh && bash scripts/run.sh wi 1 0,1 && bash scripts/run.sh ag 1 0,1"
    done = cli("sim", "--", "bash", "-c", script, cwd=sandbox / DT)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("PASS") == 2


def test_a_spec_for_verify_does_not_make_an_example_generated(sandbox):
    unwire(sandbox)
    (sandbox / PARENT / "operator.yaml").write_text("name: allgather_matmul\nabbr: ag\npattern: allgather_matmul\n")
    applied(sandbox, plan_wire, "allgather_matmul", "ag")
    assert faults(sandbox, "allgather_matmul") == []
    assert 'gen_data.py" generate' not in read(sandbox, RUN)
    assert not TreeIndex(Checkout(sandbox)).examples["allgather_matmul"].is_generated


def test_a_fork_that_lost_its_entries_is_wired_again_in_any_path_and_locale(cli, git, make_sandbox, tmp_path):
    root = make_sandbox(tmp_path / "我的 算子")
    (tmp_path / "link").symlink_to(root)

    def run(*args):
        locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
        done = cli(*args, "--root", tmp_path / "link", env=locale)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("new", "wide", "--abbr", "wi", "--from", "allgather_matmul")
    git(root, "checkout", ".")
    run("wire", "wide", "--abbr", "wi")
    assert "| 6. Launchers | yes |" in run("check", "wide", "--format", "markdown")
    run("remove", "wide")
    assert git(root, "status", "--short") == ""
