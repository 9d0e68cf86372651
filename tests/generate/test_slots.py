"""A tensor keeps its slot of customPtrs when the spec changes, and no generated tensor takes a hand-added one."""

import re

import pytest

from scaffold.generate.tracking.edits import hand_edits

KERNEL = "include/catccos/dgemm/kernel/myop.hpp"
DEVICE = "examples/myop/myop_device.h"
HOST = "examples/myop/myop_host.h"
MASK = "{mask: {shape: [m, n], dtype: int8}}"


def slots(tree, name="myop"):
    """As the device code reads them, after checking that the host class, the README and the binding agree."""
    folder = f"examples/{name}"
    uses = re.findall(r"args\.ptr(\w+) = kernelParams\.customPtrs\[(\d+)\]", tree.read(f"{folder}/{name}_device.h"))
    found = {pointer.lower(): int(slot) for pointer, slot in uses}
    assert len(set(found.values())) == len(uses)
    passed = re.search(r"SetKernelParams\(([^;]*)\);", tree.read(f"{folder}/{name}_host.h"))[1].split(",")[3:]
    assert {each.strip()[3:].lower(): slot for slot, each in enumerate(passed) if "nullptr" not in each} == found
    rows = re.findall(r"(?m)^\| (\w+).*`customPtrs\[(\d+)\]`", tree.read(f"{folder}/README.md"))
    assert rows and all(found[tensor] == int(slot) for tensor, slot in rows)
    if (binding := tree.root / folder / f"{name}_torch.h").exists():
        code = binding.read_text().partition("Pointers pointers;")[0]
        pushed = re.findall(r"tensors\.(?:push_back\(Dense\((\w+)|push_back|emplace_back)", code)[3:]
        assert {tensor: slot for slot, tensor in enumerate(pushed) if tensor} == found
        assert f"std::array<uint8_t *, {3 + len(pushed)}>" in tree.read(f"{folder}/{name}_wrapper.h")
    return found


def assert_settled(tree):
    plan = tree.sync()
    assert not plan.writes and not plan.conflicts


def add_by_hand(tree, member="ptrMask", local="ptrMask"):
    for old in ("GM_ADDR ptrSymmetric;\n        MatrixCoord", "GM_ADDR ptrSymmetric;\n        LayoutA"):
        tree.edit(KERNEL, old, old.replace(";", f";\n        GM_ADDR {member};"))
    for path, old, new in (
        (KERNEL, "params.ptrSymmetric = args.ptrSymmetric;", f"params.{member} = args.{member};"),
        (DEVICE, "args.ptrSymmetric = symmetricPtr;", f"args.{member} = kernelParams.customPtrs[1];"),
    ):
        tree.edit(path, old, f"{old}\n        {new}")
    upload = f"uint8_t *{local} = Upload(std::vector<char>(bytes.OfD(), 1));\n        "
    tree.edit(HOST, "params.SetKernelParams(", upload + "params.SetKernelParams(")
    tree.edit(HOST, "ptrResidual);", f"ptrResidual, {local});")


def settle(tree, path, side):
    text = re.sub(r"(?s)<<<<<<< [^\n]*\n(.*?)=======\n(.*?)>>>>>>> generated\n", rf"\{side}", tree.read(path))
    (tree.root / path).write_text(text, "utf-8")


def test_tensors_keep_their_slots_through_a_series_of_specs(tree):
    tree.new(epilogue=["residual"], torch="true")
    name = "myop"
    for keys, expected in [
        ({"epilogue": "[bias, residual]"}, {"residual": 0, "bias": 1}),
        ({"epilogue": "[bias]"}, {"bias": 1}),
        ({"name": "other", "epilogue": "[scale, bias]"}, {"scale": 0, "bias": 1}),
        ({"epilogue": "[rmsnorm, bias]"}, {"gamma": 2, "bias": 1}),
        ({"tensors": MASK, "pattern": "allgather_matmul"}, {"mask": 0, "gamma": 2, "bias": 1}),
    ]:
        tree.set(name, **keys)
        name = keys.get("name", name)
        assert not tree.sync().conflicts
        assert slots(tree, name) == expected
        assert_settled(tree)
        assert hand_edits(tree.root, name) == []


def test_a_new_step_does_not_take_the_slot_of_a_tensor_that_was_added_by_hand(tree):
    tree.new(epilogue=["residual"])
    add_by_hand(tree)
    assert_settled(tree)
    tree.set(epilogue="[bias, residual]")
    assert {each.where.file for each in tree.sync().conflicts} == {HOST}
    settle(tree, HOST, 2)
    (problem,) = tree.sync().conflicts
    assert problem.where.file == DEVICE and "customPtrs[1]" in problem.cause and "host class" in problem.cause

    tree.edit(HOST, "ptrResidual, nullptr, ptrBias", "ptrResidual, ptrMask, ptrBias")
    assert slots(tree) == {"residual": 0, "mask": 1, "bias": 2}
    assert_settled(tree)


def test_declaring_a_tensor_that_was_added_by_hand_keeps_its_slot_and_doubles_no_line(tree):
    tree.new(epilogue=["residual"])
    add_by_hand(tree)
    tree.set(epilogue="[bias, residual]", tensors=MASK)
    assert {each.where.file for each in tree.sync().conflicts} == {HOST}
    settle(tree, HOST, 2)
    assert slots(tree) == {"residual": 0, "mask": 1, "bias": 2}
    assert_settled(tree)
    assert hand_edits(tree.root, "myop") == []


@pytest.mark.parametrize(("member", "local"), [("mask", "mine"), ("mine", "mask_ptr"), ("gmMask", "mine")])
def test_a_tensor_is_known_under_other_spellings(tree, member, local):
    tree.new(epilogue=["residual"])
    add_by_hand(tree, member, local)
    tree.set(tensors=MASK)
    tree.sync()
    assert "args.ptrMask = kernelParams.customPtrs[1];" in tree.read(DEVICE)


def test_a_slot_that_only_the_host_class_shows_is_not_given_away(tree):
    tree.new(epilogue=["residual"])
    tree.edit(HOST, "ptrResidual);", "ptrResidual, Upload(Read(Path(1, 2), 3)));")
    tree.edit(DEVICE, "Device device;", "args.mine = kernelParams.customPtrs[MINE];\n        Device device;")
    tree.set(epilogue="[bias, residual]")
    tree.sync()
    assert "args.ptrBias = kernelParams.customPtrs[2];" in tree.read(DEVICE)


def test_a_hand_written_use_of_a_tensor_that_goes_is_reported(tree):
    tree.new(epilogue=["bias", "residual"])
    tree.edit(DEVICE, "Device device;", "Trace(kernelParams.customPtrs[0]);\n        Device device;")
    tree.set(epilogue="[residual]")
    for _ in range(2):
        (problem,) = tree.sync().conflicts
        assert "Trace(" in tree.read(DEVICE).splitlines()[problem.where.line - 1]


def test_sync_fails_while_the_binding_would_read_past_its_arguments(cli, tree):
    tree.new(epilogue=["residual"], torch="true")
    add_by_hand(tree)
    for flags in ((), ("--check",)):
        done = cli("sync", *flags, cwd=tree.root)
        assert done.returncode == 1 and "no tensor is put there by the PyTorch binding" in done.stderr
    tree.set(tensors=MASK)
    tree.sync()
    settle(tree, HOST, 2)
    assert slots(tree) == {"residual": 0, "mask": 1}
    assert_settled(tree)
