import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.sim.isa.snippets import A950, DTYPES, cube, dma, integers, vector

COUNTING = np.arange(1, 4001, dtype="h")


@pytest.mark.parametrize(
    "snippet",
    [
        vector("DataCopy(z(int16_t), gx(int16_t), DataCopyParams(3, 2, 1, 2))"),
        vector("DataCopy(z(int16_t), x(int16_t), DataCopyParams(3, 2, 1, 2))"),
        vector("DataCopy(z(int16_t), x(int16_t), DataCopyParams(3, 2, 1, 2))", A950),
        dma("DataCopy(x(int16_t), gx(int16_t), 256); Drain(); DataCopy(gz(int16_t), x(int16_t), {3, 2, 1, 2})"),
        cube("DataCopy(l1a(int16_t), gx(int16_t), 256); Drain(); DataCopy(gz(int16_t), l1a(int16_t), {3, 2, 1, 2})"),
    ],
)
def test_lengths_and_gaps_are_in_blocks(snippet):
    expected = np.zeros((3, 64), "h")
    expected[:, :32] = COUNTING[:144].reshape(3, 48)[:, :32]
    assert_array_equal(snippet(COUNTING, z=np.zeros((3, 64), "h")), expected)


BY_COUNT = vector("DataCopy(z(int16_t), gx(int16_t), 31)")
FROM_TABLE = vector("""
    static const __gm__ int32_t table[8] = {3, 1, 4};
    DataCopy(z(int32_t), Global<int32_t>((GM_ADDR)table), 8)""")
PAD_OUT = dma("""
    DataCopy(x(int16_t), gx(int16_t), 256);
    Drain();
    DataCopyPad(gz(int16_t)[1], x(int16_t), DataCopyExtParams(2, 6, 1, 4, 0))""")


def test_a_count_is_rounded_down_to_blocks():
    assert list(BY_COUNT(COUNTING, z=np.zeros(31, "h"))) == [*range(1, 17), *[0] * 15]


def test_a_constant_table_is_in_gm():
    assert list(FROM_TABLE(z=np.ones(4, "i"))) == [3, 1, 4, 0]


def pad_in(padding, first=""):
    return vector(f"{first}; DataCopyPad(z(int16_t), gx(int16_t)[1], DataCopyExtParams(2, 6, 4, 1, 0), {padding})")


@pytest.mark.parametrize(
    ("snippet", "rows"),
    [
        (pad_in("{false, 0, 0, 0}"), [[2, 3, 4, *[2] * 13], [7, 8, 9, *[7] * 13]]),
        (pad_in("{true, 2, 1, -1}"), [[-1, -1, 2, 3, 4, *[-1] * 11], [-1, -1, 7, 8, 9, *[-1] * 11]]),
        (pad_in("{false, 0, 1, 0}", "SetPadValue<int16_t>(5)"), [[2, 3, 4, *[5] * 13], [7, 8, 9, *[5] * 13]]),
    ],
)
def test_padded_rows_fill_whole_blocks_of_ub(snippet, rows):
    assert snippet(COUNTING, z=np.zeros((3, 16), "h")).tolist() == [rows[0], [0] * 16, rows[1]]


def test_padded_rows_leave_ub_without_their_padding():
    assert list(PAD_OUT(COUNTING, z=np.zeros(10, "h"))) == [0, 1, 2, 3, 0, 0, 33, 34, 35, 0]


def atomic(kind, ctype, combine):
    code = f"""
        DataCopy(x({ctype}), gx({ctype}), 320);
        Drain();
        SetAtomic{kind}<{ctype}>();
        DataCopy(gz({ctype}), x({ctype}), 320);
        SetAtomicNone()"""
    return pytest.param(dma(code), DTYPES[ctype], combine, id=f"{kind}-{ctype}")


@pytest.mark.parametrize(
    ("snippet", "dtype", "combine"),
    [
        *(atomic("Add", ctype, np.add) for ctype in ("half", "bfloat16_t", "float", "int32_t")),
        atomic("Max", "float", np.maximum),
        atomic("Min", "int8_t", np.minimum),
    ],
)
def test_atomic_writes(snippet, dtype, combine):
    update, old = (integers(320, dtype, 3000, seed) for seed in range(2))
    assert snippet(update, z=old).tobytes() == combine(update, old).tobytes()


def into_l1(copy, *arch):
    code = f"""
        Fill(l1a(int16_t), InitConstValueParams<int16_t>(1, 64, 0, -1));
        Drain();
        {copy};
        Drain();
        DataCopy(gz(int16_t), l1a(int16_t), 1024)"""
    return cube(code, *arch)


DN_TO_NZ = "DataCopy(l1a(int16_t), gx(int16_t), Dn2NzParams{2, 5, 23, 200, 8, 11, 2, 400})"


@pytest.mark.parametrize(
    ("snippet", "row_step", "column_step"),
    [
        (into_l1("DataCopy(l1a(int16_t), gx(int16_t), Nd2NzParams(2, 5, 23, 200, 30, 11, 2, 400))"), 30, 1),
        (into_l1(DN_TO_NZ, A950), 1, 8),
    ],
)
def test_matrices_become_fractals_with_a_zero_tail(snippet, row_step, column_step):
    expected = np.full(1024, -1, "h")
    for matrix, row, column in np.ndindex(2, 5, 32):
        value = COUNTING[200 * matrix + row_step * row + column_step * column] if column < 23 else 0
        expected[400 * matrix + 16 * (11 * (column // 16) + 2 * row) + column % 16] = value
    assert_array_equal(snippet(COUNTING, z=np.zeros(1024, "h")), expected)


QUEUES = """
    TPipe pipe;
    TQue<TPosition::VECIN, 2> in;
    TQue<TPosition::VECOUT, 2> out;
    TBuf<> twos;
    pipe.InitBuffer(in, 2, 256);
    pipe.InitBuffer(twos, 250);
    pipe.InitBuffer(out, 2, 256);
    Duplicate(twos.Get<float>(), 2.0f, 64);
    PipeBarrier<PIPE_V>();
    for (int i = 0; i < 20; ++i)
    {
        auto source = in.AllocTensor<float>();
        DataCopy(source, gx(float)[64 * i], source.GetSize());
        in.EnQue(source);
        source = in.DeQue<float>();
        auto result = out.AllocTensor<float>();
        Mul(result, source, twos.Get<float>(), 64);
        in.FreeTensor(source);
        out.EnQue(result);
        result = out.DeQue<float>();
        DataCopy(gz(float)[64 * i], result, 64);
        out.FreeTensor(result);
    }"""
DEQUEUE = "source = in.DeQue<float>();"
PIPELINE, LATE_DEQUEUE = dma(QUEUES), dma(QUEUES.replace(DEQUEUE, "").replace("in.Free", DEQUEUE + "in.Free"))
FILL_GM = dma("TPipe pipe; TBuf<> most; pipe.InitBuffer(most, 191 * 1024); InitGlobalMemory(gz(int32_t)[1], 601, 7)")
SET_GM = dma(
    "gz(int32_t).SetValue(1, 5); dcci(nullptr, ENTIRE_DATA_CACHE);"
    "WriteGmByPassDCache(gz(int32_t).GetPhyAddr(2), ReadGmByPassDCache((int *)arrays))"
)


def test_queues_order_a_double_buffered_pipeline():
    values = integers(1280, "f")
    assert_array_equal(PIPELINE(values, z=np.zeros(1280, "f")), 2 * values)
    assert LATE_DEQUEUE.error().kind == "race"


def test_init_global_memory_works_in_pieces_when_ub_is_short():
    assert list(FILL_GM(z=np.zeros(603, "i"))) == [0, *[7] * 601, 0]


def test_scalar_stores_to_gm():
    assert list(SET_GM(np.array([9], "i"), z=np.zeros(4, "i"))) == [0, 5, 9, 0]
