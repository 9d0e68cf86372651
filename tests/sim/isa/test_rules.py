"""What the hardware would refuse or get wrong is reported, and so is what the simulator does not model."""

import numpy as np
import pytest

from tests.sim.isa.snippets import A2, A950, cube, dma, registers, vector

ADD = "Add(z(float), x(float), y(float), {})"
MMAD = "Mmad(l0c({}), l0a({}), l0b({}), MmadParams({}, 0, false, true))"
SELECT = "Select(z(float), {1}, {0}, {2}, SELMODE::VSEL_TENSOR_{3}_MODE, 64);"
LAST_8_KIB = "At<float>(TPosition::VECCALC, 184 * 1024)"
QUEUE = "TPipe pipe; TQue<TPosition::VECIN, 1> queue; pipe.InitBuffer(queue, 1, 32);"

TWO_MMADS = (
    "for (bool first : {{true, false}}) Mmad(l0c(float), l0a(half), l0b(half), MmadParams({}, 16, 0, false, first))"
)
MANY_BLOCKS = "DataCopyPad(gz(float), x(float), DataCopyExtParams(4096, 4, 0, 0, 0))"

REGISTERS = "RegTensor<float> a, b; MaskReg all = CreateMask<float>(), mask;"
STORE = "; StoreAlign(pointer(z, float), a, all)"
MX_LOAD = "LoadData(l0a(mx_fp8_e5m2_t), l1a(fp8_e5m2_t), l1b(fp8_e8m0_t), {}, {0, 0, 1, 1, 1, 1});"
MX_MMAD = MMAD.format("float", "mx_fp8_e5m2_t", "mx_fp8_e5m2_t", "16, 16, 64") + ";"
NO_SCALES = (
    "Fill(l1a(half), {1, 32, 0, 0}); Drain(); for (auto l0 : {l0a(half), l0b(half)})"
    f"LoadData(l0, l1a(half), LoadData2DParamsV2(0, 0, 1, 2, 1, 1, false, 0)); Drain(); {MX_MMAD} Drain();"
    "Fixpipe(gz(float), l0c(float), FixpipeParamsC310<>(16, 16, 16, 16))"
)
TO_UB = "FixpipeParamsC310<> p({}, 16, 16); p.dualDstCtl = 1; Fixpipe(z(float), l0c(float), p)"

FINDINGS = {
    "fault": [
        (vector(ADD.format("64, 256, {}")), "repeatTime is 256"),
        (vector("Add(z(bfloat16_t), x(bfloat16_t), y(bfloat16_t), 16)"), "does not take bfloat16_t on Atlas A2"),
        (vector("Add(z(int8_t), x(int8_t), y(int8_t), 16, 1, {})", A950), "does not take int8_t on Ascend950"),
        (vector("Cast(z(bfloat16_t), x(float), RoundMode::CAST_NONE, 8)"), "try CAST_RINT"),
        (vector("Cast(z(bfloat16_t), x(half), RoundMode::CAST_RINT, 8)"), "no Cast from half to bfloat16_t"),
        (vector("Cast(z(half), x(int32_t), RoundMode::CAST_NONE, 8)"), "SetDeqScale"),
        (vector("Brcb(z(float), z(float), 1, {})"), "in place"),
        (vector("Abs(z(float), LocalTensor<float>(), 8)"), "without a buffer"),
        (vector("DataCopy(z(float), gx(float), DataCopyParams(4096, 1, 0, 0))"), "blockCount is 4096"),
        (dma(MANY_BLOCKS), "DataCopyPad: blockCount is 4096"),
        (vector("DataCopyPad(gz(float), x(float), DataCopyExtParams(1, 6, 0, 0, 0))"), "not a whole number"),
        (vector("DataCopyPad(z(float), gx(float), DataCopyExtParams(1, 4, 0, 0, 0), {true, 9, 0, 0})"), "leftPadding"),
        (vector("Compare(z(uint8_t), x(float), y(float), CMPMODE::LT, 65)"), "multiple of 64"),
        (vector("Compare(z(uint8_t), x(int32_t), y(int32_t), CMPMODE::LT, 64)"), "EQ only"),
        (vector(SELECT.format("x(float)", "y(uint8_t)", "1.0f", "TENSOR")), "takes a scalar with"),
        (vector("Tanh(z(float), z(float), y(uint8_t), 8)"), "Tanh cannot work in place"),
        (vector("TPipe pipe; Sigmoid(z(float), x(float), 8)"), "overlaps an operand"),
        (vector("auto tmp = y(uint8_t); tmp.SetSize(512); Erf(z(float), x(float), tmp, 8)"), "at least 768 bytes"),
        (vector("SetAtomicAdd<uint32_t>()"), "does not take uint32_t"),
        (cube("DataCopy(l1a(half), gx(half), Nd2NzParams(1, 2, 16, 0, uint16_t(65536), 2, 1, 0))"), "srcDValue is 0"),
        (cube("LoadData(l0a(int8_t), l1a(int8_t), LoadData2DParams(0, 1, 1, 0, 0, true, 0))"), "16-bit"),
        (cube("LoadData(l0a(int8_t), l1a(int8_t), LoadData2DParamsV2(0, 0, 1, 1, 1, 1, true, 0))", A950), "mStep"),
        (cube(MMAD.format("float", "half", "half", "16, 16, 4096")), "k is 4096"),
        (cube(MMAD.format("float", "int8_t", "int8_t", "16, 16, 32")), "must be int32_t"),
        (cube("Fixpipe(gz(half), l0c(float), FixpipeParamsV220(16, 16, 16, 16))"), "does not convert float to half"),
        (cube(MMAD.format("float", "fp4x2_e2m1_t", "fp4x2_e2m1_t", "16, 16, 32"), A950), "multiple of 64"),
        (cube(MMAD.format("float", "fp8_e5m2_t", "fp8_e5m2_t", "16, 16, 32")), "does not take fp8_e5m2_t on Atlas A2"),
        (cube(TO_UB.format("16, 15"), A950), "an even mSize"),
        (cube(TO_UB.format("12, 16"), A950), "multiple of 32 bytes"),
        (vector("Cast(z(hifloat8_t), x(float), RoundMode::CAST_RINT, 8)", A950), "try CAST_ROUND"),
        (registers(REGISTERS + "And(a, a, b, all)"), "MicroAPI::And does not take float"),
        (registers(REGISTERS + "UnalignReg held; LoadUnAlign(a, held, pointer(x, float) + 1)"), "LoadUnAlignPre"),
        (dma(QUEUE + "queue.AllocTensor<half>(); queue.AllocTensor<half>()"), "buffers is free"),
        (dma(QUEUE + "queue.DeQue<half>()"), "empty"),
    ],
    "gap": [
        (vector("Gelu<float>(z(float), x(float), 8)"), "Gelu"),
        (
            registers(REGISTERS + "DataCopy<float, DataCopyMode::DATA_BLOCK_COPY>(a, pointer(x, float), 1, all)"),
            "BLOCK",
        ),
        (vector("Cast(z(hifloat8_t), x(float), RoundMode::CAST_HYBRID, 8)", A950), "CAST_HYBRID"),
        (vector("SetCtrlSpr<48, 48>(1)", A950), "bits 48"),
        (cube("LoadData(l0a(half), l1a(half), LoadData3DParamsV2<half>())"), "LoadData3DParamsV2"),
        (cube(MMAD.format("float", "half", "half", "1, 16, 16")), "GEMV"),
    ],
    "misaligned": [
        (vector("Gather(z(float), x(float), y(uint32_t), 2, 8)"), "Gather"),
        (registers(REGISTERS + "LoadAlign(a, pointer(x, float) + 4)"), "LoadAlign"),
        (registers(REGISTERS + "StoreAlign(pointer(z, float) + 4, a, all)"), "StoreAlign"),
        (vector("Abs(z(float)[4], x(float), 8)"), "32"),
        (vector("uint64_t mask[] = {2, 0}; Abs(z(float), x(float)[4], mask, 1, {})"), "32"),
        (vector("DataCopyPad(gz(float), x(float)[1], DataCopyExtParams(1, 4, 0, 0, 0))"), "32"),
        (cube("LoadData(l0a(half)[16], l1a(half), LoadData2DParams(0, 1, 1, 0, 0, false, 0))"), "512"),
    ],
    "out-of-bounds": [
        (registers(REGISTERS + "LoadAlign(a, pointer(x, float) + GetUBSizeInBytes() / 4 - 8)"), "LoadAlign"),
        (vector("Duplicate(x(float), 0.0f, 48 * 1024 + 1)"), "UB"),
        (cube(MMAD.format("float", "half", "half", "256, 144, 16")), "L0C"),
    ],
    "race": [
        (vector("DataCopy(x(float), gy(float), 8); Gather(z(float), x(float), y(uint32_t), 28, 1)"), "Gather"),
        (cube(MX_LOAD + MX_MMAD, A950), "L0A_MX"),
        (
            registers(REGISTERS + "DataCopy(x(float), gy(float), 8); LoadAlign(b, pointer(x, float)); Abs(a, b, all)"),
            "Abs",
        ),
        (registers(REGISTERS + "DataCopy(gy(float), z(float), 8); Duplicate(a, 1.0f)" + STORE), "StoreAlign"),
        *((cube(TWO_MMADS.format("63, 63"), arch), "PipeBarrier<PIPE_M>") for arch in (A2, A950)),
        (vector(ADD.format(64) + "; Abs(x(float), z(float)[56], 1)"), "Abs"),
        (vector(ADD.format(64) + "; z(float).GetValue(63)"), "GetValue"),
        (
            vector(
                f"DataCopy({LAST_8_KIB}, gx(float), 8);" + SELECT.format("x(float)", "y(uint8_t)", "1.0f", "SCALAR")
            ),
            "last 8 KiB of UB",
        ),
        (vector("DataCopy(x(float), gy(float), 8);" + ADD.format("1, 1, {}")), "DataCopy"),
    ],
    "uninitialised": [
        (vector("Gather(z(float), fresh(float), y(uint32_t), 0, 8)"), "Gather"),
        (cube(NO_SCALES, A950), "L0A_MX"),
        (registers(REGISTERS + "Abs(a, b, all)" + STORE), "UB"),
        (registers(REGISTERS + "LoadAlign(b, pointer(fresh, float)); Abs(a, b, all)" + STORE), "UB"),
        (registers(REGISTERS + "Duplicate(a, 1.0f); Compare(mask, a, b, all); Select(a, a, a, mask)" + STORE), "UB"),
        (vector("Add(z(float), x(float), fresh(float), 1)"), "Add"),
        (vector("Cast(z(half), fresh(float), RoundMode::CAST_NONE, 1)"), "Cast"),
        (vector("CompareScalar(z(uint8_t), fresh(float), 0.0f, CMPMODE::LT, 64)"), "CompareScalar"),
        (vector(SELECT.format("x(float)", "y(uint8_t)", "fresh(float)", "TENSOR")), "Select reads"),
        (vector("Tanh(z(float), fresh(float), y(uint8_t), 8)"), "Tanh"),
        (vector("Erf(y(float), x(float), z(uint8_t), 8); Drain(); Abs(z(float), z(float), 8)"), "Abs"),
        (vector("Brcb(z(float), fresh(float), 1, {})"), "Brcb"),
        (vector("ReduceSum(z(float), fresh(float), y(float), 8)"), "ReduceSum"),
        (dma("SetAtomicAdd<float>(); DataCopy(gz(float), fresh(float), 8); SetAtomicNone()"), "DataCopy"),
    ],
}


@pytest.mark.parametrize(
    ("kind", "snippet", "words"),
    [pytest.param(kind, *case, id=f"{kind}-{case[1]}") for kind, cases in FINDINGS.items() for case in cases],
)
def test_finding(kind, snippet, words):
    finding = snippet.error()
    assert finding.kind == kind
    assert words in str(finding)


@pytest.mark.parametrize("snippet", [cube(TWO_MMADS.format("32, 80"), arch) for arch in (A2, A950)])
def test_ten_whole_fractals_need_no_barrier(snippet):
    assert not snippet(z=np.zeros(1)).any()


@pytest.mark.parametrize("snippet", [dma(f"Duplicate(x(float), 2.0f, 4096 * 8); Drain(); {MANY_BLOCKS}", A950)])
def test_ascend950_copies_more_than_4095_blocks(snippet):
    assert list(snippet(z=np.zeros(4097, np.float32))) == [2] * 4096 + [0]
