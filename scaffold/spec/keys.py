"""The keys of a CATCCOS operator's spec."""

from scaffold.model.arch import ARCHS, MAX_RANKS
from scaffold.model.dtypes import OPERAND_DTYPES
from scaffold.model.limits import MAX_DIMENSION, MAX_INTERVAL
from scaffold.model.operator import TRANSPOSES
from scaffold.model.patterns import ALL_PATTERNS
from scaffold.model.transports import TRANSPORTS
from scaffold.spec import experts, maths_keys, quantisation, weights
from scaffold.spec.common import ARCH_ALIASES, DESCRIPTION, LANGUAGE, NAME, VERSION, dtype_choice
from scaffold.spec.fields import Choice, FileName, Flag, Fraction, Integer, Key, ListOf, Record, Text

_SIDE = Integer(1, 65536)
_RANKS = Integer(1, MAX_RANKS)
_SHAPE = (
    *(Key(side, Integer(1, MAX_DIMENSION), f"The problem's {side.upper()}.", required=True) for side in "mn"),
    Key("k", Integer(1, MAX_DIMENSION), "The problem's K. Every pattern with a matmul needs it."),
)
_COMM = (
    Key("interval", Integer(1, MAX_INTERVAL), "commInterval: tiles per core, or tile rows per peer, in a round.", 3),
    Key("tile_m", Integer(1, 8192), "commTileM: rows in UB at once; even. Default: 64, or what fits."),
    Key(
        "block_m", Integer(1, 65536), "commBlockM: rows that one core moves as one task. Default: 64, or what divides."
    ),
    Key("data_split", Integer(1, 64), "commDataSplit: times npu_split, the number of cores that communicate.", 16),
    Key("npu_split", _RANKS, "commNpuSplit: must divide the number of ranks.", 1),
)

TILE = Record(
    Key("m", _SIDE, "Rows of the L1 tile; the harness picks a configuration by it.", required=True),
    Key("n", _SIDE, "Columns of the L1 tile.", required=True),
    Key("k", _SIDE, "Depth of the L1 tile.", 256),
    Key("l0_k", _SIDE, "Depth of the L0 tile. Default: 64, or k if that is less."),
)
COMM = Record(*_COMM)
NAMES = Record(
    Key("class", Text(), "The kernel class and the registered name, such as AllToAllVGMMV2."),
    Key("enum", Text(), "The CocCommType enumerator."),
)
TEST = Record(
    Key("ranks", ListOf(_RANKS, 1), "The rank counts that `verify` runs.", (2, 3, 4)),
    Key("shapes", ListOf(Record(*_SHAPE)), "Shapes for the example's CSV; `verify` runs them besides its own.", ()),
    Key("tolerance", Fraction(), "Replaces the derived t in |error| <= t x max(1, |expected|)."),
    Key(
        "files",
        maths_keys.ByName(FileName()),
        "Data files by tensor, such as a: x_{rank}.bin, for a hand-written host class.",
    ),
    Key("harness", Flag(), "With false, `verify` runs a hand-written example only through its main.cpp.", True),
)
TUNED = Record(
    *_SHAPE,
    Key("min_m", Integer(1, MAX_DIMENSION), "The entry covers the Ms from this one up to m. Default: m / 2 + 1."),
    Key("ranks", _RANKS, "The number of ranks.", required=True),
    Key("dtype", dtype_choice(*OPERAND_DTYPES), "The input type. Default: the first of dtypes."),
    Key("transpose", Choice(TRANSPOSES), "How A and B are stored. Default: the first of transposes."),
    Key("m0", _SIDE, "The m of the tile to use.", required=True),
    *(key._replace(default=None, required=True, doc=key.doc.split(" Default:")[0]) for key in _COMM),
)

OPERATOR = Record(
    VERSION,
    NAME,
    Key("abbr", Text(pattern="^[a-z][a-z0-9_]*$"), "The short name that the harness's run.sh takes.", required=True),
    DESCRIPTION,
    Key("pattern", Choice(ALL_PATTERNS), "What is fused.", "matmul_allreduce"),
    Key("arch", Choice(ARCHS, ARCH_ALIASES), "The NPU architecture.", "atlas_a2"),
    Key(
        "dtypes",
        ListOf(dtype_choice(*OPERAND_DTYPES), 1),
        "Types of A and B: fp16, bf16 or both, or else one quantised type. The example runs the first.",
        ("fp16", "bf16"),
    ),
    Key("output_dtype", dtype_choice("fp16", "bf16"), "With quantised inputs, the type of the result. Default: fp16."),
    weights.KEY,
    quantisation.DEQUANT_KEY,
    maths_keys.PROLOGUE,
    maths_keys.EPILOGUE,
    *maths_keys.OTHERS,
    Key(
        "tiles",
        ListOf(TILE, 1, 8),
        "Tile configurations, each compiled separately. With comm, the example runs only the first.",
        ({"m": 128, "n": 256, "k": 256, "l0_k": 64}, {"m": 256, "n": 128, "k": 256, "l0_k": 64}),
    ),
    Key(
        "transposes",
        ListOf(Choice(TRANSPOSES), 1),
        "Layouts of A and B to compile: n is row-major, t column-major. The example runs the first.",
        tuple(TRANSPOSES),
    ),
    Key(
        "reduce",
        Choice(("atomic", "ordered")),
        "With a pattern that sums: ordered promises fp32 sums in rank order, and atomic allows any order.",
        "atomic",
    ),
    Key(
        "split",
        Choice(("rows", "columns")),
        "With an all-to-all: columns exchanges rows for columns, as Ulysses attention does.",
        "rows",
    ),
    Key("transport", Choice(TRANSPORTS), "With allgather_matmul, the engine that moves the rows between ranks.", "mte"),
    quantisation.REDUCE_KEY,
    Key("gather_output", Flag(), "With allgather_matmul, also output the gathered A.", False),
    Key("experts_per_rank", Integer(1, 256), "With a grouped pattern, the experts on each rank in the example.", 2),
    *experts.KEYS,
    Key("comm", COMM, "A fixed communication tiling for the example. Without it, the tiling follows the problem."),
    Key("test", TEST, "What `verify` and the example's run.sh cover."),
    Key(
        "tuned", ListOf(TUNED, 0, 1024), "Tilings for ranges of M; `bench --save` and `estimate --save` write them.", ()
    ),
    Key("names", NAMES, "Overrides for names that cannot be derived from `name`."),
    LANGUAGE,
    Key("torch", Flag(), "Add a PyTorch binding.", False),
    Key("gate", Flag(), "Add the example to run_all_examples.sh, the tree's code gate.", False),
)
