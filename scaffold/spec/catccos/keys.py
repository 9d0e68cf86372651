"""The keys of a CATCCOS operator's spec."""

from scaffold.model.arch import ARCHS, MAX_RANKS
from scaffold.model.dtypes import OPERAND_DTYPES
from scaffold.model.limits import MAX_DIMENSION, MAX_INTERVAL
from scaffold.model.operator import TRANSPOSES
from scaffold.model.patterns import ALL_PATTERNS
from scaffold.model.transports import TRANSPORTS
from scaffold.spec.catccos import experts, maths_keys, quantisation, weights
from scaffold.spec.common import ARCH_ALIASES, DESCRIPTION, LANGUAGE, NAME, VERSION, dtype_choice
from scaffold.spec.reading.fields import Choice, FileName, Flag, Fraction, Integer, Key, ListOf, Record, Text

_SIDE = Integer(1, 65536)
_RANKS = Integer(1, MAX_RANKS)
_SHAPE = (
    *(Key(side, Integer(1, MAX_DIMENSION), f"The problem's {side.upper()}.", required=True) for side in "mn"),
    Key("k", Integer(1, MAX_DIMENSION), "The problem's K. It is required if the pattern has a matmul."),
)
_COMM = (
    Key(
        "interval",
        Integer(1, MAX_INTERVAL),
        "commInterval: the size of a round, in tiles for each core or in rows of tiles for each peer.",
        3,
    ),
    Key(
        "tile_m",
        Integer(1, 8192),
        "commTileM: the number of rows that one copy holds in UB. It must be even. "
        "Default: 64, or fewer if 64 rows do not fit.",
    ),
    Key(
        "block_m",
        Integer(1, 65536),
        "commBlockM: the number of rows that a core moves as one task. "
        "Default: the largest divisor of 64 that divides the m of every tile.",
    ),
    Key(
        "data_split",
        Integer(1, 64),
        "commDataSplit: data_split x npu_split is the number of cores that communicate.",
        16,
    ),
    Key(
        "npu_split",
        _RANKS,
        "commNpuSplit: the second factor of the number of communicating cores. It must divide the number of ranks.",
        1,
    ),
)

TILE = Record(
    Key("m", _SIDE, "The rows of the L1 tile. The harness selects a tile by this value.", required=True),
    Key("n", _SIDE, "The columns of the L1 tile.", required=True),
    Key("k", _SIDE, "The length of the L1 tile along K.", 256),
    Key("l0_k", _SIDE, "The length of the L0 tile along K. Default: 64, or k if k is smaller."),
)
COMM = Record(*_COMM)
NAMES = Record(
    Key("class", Text(), "The name of the kernel class, such as AllToAllVGMMV2. The operator is registered under it."),
    Key("enum", Text(), "The operator's enumerator in CocCommType."),
)
TEST = Record(
    Key("ranks", ListOf(_RANKS, 1), "The numbers of ranks on which `verify` runs the operator.", (2, 3, 4)),
    Key(
        "shapes",
        ListOf(Record(*_SHAPE)),
        "The shapes in the example's test_shapes.csv. `verify` runs them in addition to its default cases.",
        (),
    ),
    Key(
        "tolerance", Fraction(), "The t in |error| <= t x max(1, |expected|). Default: `verify` derives the tolerance."
    ),
    Key(
        "files",
        maths_keys.ByName(FileName()),
        "The data file of each tensor, such as a: x_{rank}.bin, if a hand-written host class uses other names.",
    ),
    Key("harness", Flag(), "If this is false, `verify` runs a hand-written example only through its main.cpp.", True),
)
TUNED = Record(
    *_SHAPE,
    Key("min_m", Integer(1, MAX_DIMENSION), "The entry applies to every M from min_m up to m. Default: m / 2 + 1."),
    Key("ranks", _RANKS, "The number of ranks.", required=True),
    Key("dtype", dtype_choice(*OPERAND_DTYPES), "The input type. Default: the first item of dtypes."),
    Key("transpose", Choice(TRANSPOSES), "The layouts of A and B. Default: the first item of transposes."),
    Key("m0", _SIDE, "The m of the tile to use.", required=True),
    *(key._replace(default=None, required=True, doc=key.doc.split(" Default:")[0]) for key in _COMM),
)

OPERATOR = Record(
    VERSION,
    NAME,
    Key(
        "abbr",
        Text(pattern="^[a-z][a-z0-9_]*$"),
        "The short name that selects the operator in tests/dynamic_tiling/scripts/run.sh.",
        required=True,
    ),
    DESCRIPTION,
    Key(
        "pattern",
        Choice(ALL_PATTERNS),
        "Which computation and which communication the kernel fuses.",
        "matmul_allreduce",
    ),
    Key("arch", Choice(ARCHS, ARCH_ALIASES), "The NPU architecture.", "atlas_a2"),
    Key(
        "dtypes",
        ListOf(dtype_choice(*OPERAND_DTYPES), 1),
        "The types of A and B: fp16, bf16, both of these, or one quantised type. The example uses the first.",
        ("fp16", "bf16"),
    ),
    Key(
        "output_dtype",
        dtype_choice("fp16", "bf16"),
        "The type of the result, if the inputs are quantised. Default: fp16.",
    ),
    weights.KEY,
    quantisation.DEQUANT_KEY,
    maths_keys.PROLOGUE,
    maths_keys.EPILOGUE,
    *maths_keys.OTHERS,
    Key(
        "tiles",
        ListOf(TILE, 1, 8),
        "The tile sizes. Each is compiled separately. If the spec has comm, the example uses only the first.",
        ({"m": 128, "n": 256, "k": 256, "l0_k": 64}, {"m": 256, "n": 128, "k": 256, "l0_k": 64}),
    ),
    Key(
        "transposes",
        ListOf(Choice(TRANSPOSES), 1),
        "The layouts of A and B to compile: n is row-major and t is column-major. The example uses the first.",
        tuple(TRANSPOSES),
    ),
    Key(
        "reduce",
        Choice(("atomic", "ordered")),
        "How the ranks' results are summed: ordered adds in fp32 in rank order, and atomic allows any order.",
        "atomic",
    ),
    Key(
        "split",
        Choice(("rows", "columns")),
        "How an AllToAll divides its data: rows only moves rows, and columns exchanges rows for columns.",
        "rows",
    ),
    Key(
        "transport", Choice(TRANSPORTS), "The engine that moves the rows of allgather_matmul between the ranks.", "mte"
    ),
    quantisation.REDUCE_KEY,
    Key("gather_output", Flag(), "Whether allgather_matmul also outputs the gathered A.", False),
    Key(
        "experts_per_rank",
        Integer(1, 256),
        "The number of experts on each rank in the example, if the pattern has experts.",
        2,
    ),
    *experts.KEYS,
    Key("comm", COMM, "A fixed communication tiling. Without this key, the example chooses a tiling for each problem."),
    Key("test", TEST, "What `verify` and the example's run.sh test."),
    Key(
        "tuned",
        ListOf(TUNED, 0, 1024),
        "Tuned tilings, each for a range of M. `bench --save` and `estimate --save` write them.",
        (),
    ),
    Key("names", NAMES, "C++ names to use in place of those that are derived from `name`."),
    LANGUAGE,
    Key("torch", Flag(), "Whether to generate a PyTorch binding.", False),
    Key(
        "gate", Flag(), "Whether to add the example to run_all_examples.sh, which CATCCOS uses as its code gate.", False
    ),
)
