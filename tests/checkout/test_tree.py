import shutil

import pytest

from scaffold.checkout import Checkout, collisions, isolate
from scaffold.errors import BadInput
from scaffold.model.arch import ASCEND950, ATLAS_A2
from scaffold.model.dtypes import INT8
from scaffold.model.names import Names

DT = "tests/dynamic_tiling"


@pytest.mark.parametrize(
    ("layout", "info", "hosts", "block_num"),
    [
        ("first", "examples/utils/info.h", "examples/operator_host.h", False),
        ("block-num", "utils/info.h", "examples/operator_host.h", True),
        ("modern", "utils/info.h", f"{DT}/include/operator_host.h", True),
    ],
)
def test_detects_the_layout(make_tree, layout, info, hosts, block_num):
    checkout = Checkout.find(make_tree(layout).root)
    assert (checkout.info_header, checkout.operator_host, checkout.launcher_takes_block_num) == (info, hosts, block_num)
    assert info.removesuffix("/info.h") in checkout.include_dirs
    assert checkout.licence == ("Copyright (c) 2031 Example Ltd.", "", "Licensed to nobody.")


def test_finds_the_root_from_below_and_through_a_link(tree, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(tree.root)
    monkeypatch.chdir(tmp_path / "link" / DT)
    assert Checkout.find().root == tree.root
    with pytest.raises(BadInput, match="Pass --root"):
        Checkout.find(tree.root / DT)
    with pytest.raises(BadInput, match="not a CATCCOS checkout"):
        Checkout.find(tmp_path)


def test_refuses_a_tree_without_device_dgemm(tree):
    shutil.rmtree(tree.root / "include/catccos/dgemm/device")
    with pytest.raises(BadInput, match="too old: it has no DeviceDGemm"):
        Checkout.find(tree.root)


def test_follows_a_moved_launch_map_but_does_not_guess(tree):
    (tree.root / DT / "include/launch_map.h").rename(tree.root / "utils/launch_map.h")
    assert Checkout.find(tree.root).launch_map == "utils/launch_map.h"
    shutil.copy(tree.root / "utils/launch_map.h", tree.root / "examples")
    with pytest.raises(BadInput, match=r"several: examples/launch_map\.h, utils/launch_map\.h"):
        _ = Checkout.find(tree.root).launch_map


def test_names_the_impl_file_that_a_layout_lacks(make_tree, wiring):
    with pytest.raises(BadInput, match=r"kernel_fp16_ascend950\.cpp: .* no impl file for fp16 on Ascend950"):
        make_tree("first").add(wiring(arch=ASCEND950))
    with pytest.raises(BadInput, match="no impl file for int8 on Atlas A2"):
        make_tree().add(wiring(arch=ATLAS_A2, dtypes=[INT8]))


@pytest.mark.parametrize(
    ("name", "abbr", "cause"),
    [
        ("zeta", "x", "example folder exists"),
        ("odd_file", "x", "kernel header exists"),
        ("type_num", "x", "would be TYPE_NUM"),
        ("stages", "x", "would be STAGES"),
        ("has_macro", "x", "would be HAS_MACRO"),
        ("odd_class", "x", "would be OddClass"),
        ("renamed", "x", "would be RenamedOperator"),
        ("far", "x", "would be LaunchFarBF16"),
        ("zeta_wide", "x", "CMake target zeta_wide"),
        ("fresh", "aa", "taken in CommTypeMap"),
        ("fresh", "old", "taken in the verify chain"),
    ],
)
def test_collisions(tree, name, abbr, cause):
    assert cause in "\n".join(map(str, collisions(tree.points, Names.derive(name, abbr))))


def test_comments_and_an_operators_own_names_are_no_collision(tree):
    assert collisions(tree.points, Names.derive("only_a_comment", "x")) == []
    assert collisions(tree.points, Names.derive("zeta", "new"), own=Names.derive("zeta", "zz")) == []


def test_isolating_keeps_one_operator_on_its_own_lines(tree, wiring):
    tree.add(wiring())
    files = isolate(tree.points, [Names.derive("zeta", "zz")])
    impl = files[f"{DT}/impl/kernel_fp16.cpp"].decode()
    assert all(kept in impl for kept in ("zeta_device.h", "using Element", "static void Helper", "LaunchZetaFP16"))
    assert not any(gone in impl for gone in ("alpha", "Unused", "LaunchFar", "MyOp"))
    assert files[f"{DT}/include/launch_map.h"].count(b"\nREGISTER_KERNEL_FUNC(") == 2
    assert all(data.count(b"\n") == tree.text(path).count("\n") for path, data in files.items())
