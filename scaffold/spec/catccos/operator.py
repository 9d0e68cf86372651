"""From a spec's values to an Operator: defaults that depend on other keys, and every rule that spans several."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from math import gcd
from typing import Any

from scaffold.errors import Location, Problem
from scaffold.model import limits
from scaffold.model.arch import ARCHS, ATLAS_A2
from scaffold.model.dtypes import DTYPES, FP16, OPERAND_DTYPES, DType
from scaffold.model.names import Names
from scaffold.model.operator import TRANSPOSE_NAMES, TRANSPOSES, Operator, Tuned
from scaffold.model.patterns import PATTERNS
from scaffold.model.quantisation import antiquant, shared_scales
from scaffold.model.sizes import Comm, Condition, Tile, Tiling, Workload
from scaffold.model.transports import TRANSPORTS
from scaffold.spec.catccos import keys
from scaffold.spec.catccos.collectives import collective_conditions, collective_problems, settle_matmul_keys
from scaffold.spec.catccos.exchange import exchange_problems, pattern_of
from scaffold.spec.catccos.experts import experts_problems, routed_pattern
from scaffold.spec.catccos.formats import format_conditions, format_problems, small_float_problems
from scaffold.spec.catccos.maths import KEYS as MATHS_KEYS
from scaffold.spec.catccos.maths import read_maths
from scaffold.spec.catccos.quantisation import quantisation_problems, read_scaling
from scaffold.spec.catccos.weights import read_weights
from scaffold.spec.naming import names_problems
from scaffold.spec.reading.fields import Values, suggestion
from scaffold.spec.saved import flow

_DEFAULT_ROWS = 64
_DEPTHS = {"int8": (512, 128), "int4": (512, 128), "mxfp8": (256, 128), "mxfp8_e5m2": (256, 128), "mxfp4": (512, 256)}
_TILE_SIDES = {"m0", "n0"}
_MAX_INSTRUCTIONS = 1000
_MANY_CORES = 32
"""A spec's tiling has to suit a part with this many too. On a larger one, the host class may still refuse it."""


def _tile(values: Values | dict[str, int]) -> Tile:
    return Tile(values["m"], values["n"], values["k"], values["l0_k"] or min(_DEFAULT_ROWS, values["k"]))


def _tiles(values: Values, cube_dtype: DType) -> tuple[Tile, ...]:
    """The default tiles are deeper for narrower types, as far as they fit."""
    tiles = tuple(map(_tile, values["tiles"]))
    if "tiles" in values.given or cube_dtype.name not in _DEPTHS:
        return tiles
    return tuple(Tile(tile.m, tile.n, *_DEPTHS[cube_dtype.name]) for tile in tiles)


def _with_comm(operator: Operator, given: Values) -> Operator:
    """The default rows shrink until they suit every tile."""
    block_m = given["block_m"] or gcd(_DEFAULT_ROWS, *(tile.m for tile in operator.tiles))
    tile_m = given["tile_m"] or _DEFAULT_ROWS
    while not given["tile_m"] and tile_m > 2 and tile_m > _most_tile_rows(operator):
        tile_m //= 2
    return operator._replace(comm=Comm(given["interval"], tile_m, block_m, given["data_split"], given["npu_split"]))


def _most_tile_rows(operator: Operator) -> int:
    return min(limits.most_comm_rows(operator, tile) for tile in operator.tiles)


def _combination_problems(operator: Operator, values: Values) -> Iterator[Problem]:
    yield from format_problems(operator, values)
    yield from (quantisation_problems if operator.pattern.multiplies else collective_problems)(operator, values)
    yield from small_float_problems(operator, values)
    if operator.torch and operator.arch != ATLAS_A2:
        cause = "The tree links all PyTorch bindings into one library, and that is built for Atlas A2."
        yield Problem(cause, "Drop torch, or set arch to atlas_a2.", values.where("torch"))
    if operator.maths.prologue and operator.transposes_a:
        cause = "A prologue works along the rows of A, and those are not contiguous when A is transposed."
        yield Problem(cause, "Keep only nn and nt.", values.where("transposes"))
    if values.is_wrong("pattern"):
        return
    if operator.gather_output and not operator.pattern.gathered:
        able = ", ".join(name for name, pattern in PATTERNS.items() if pattern.gathered)
        cause = f"{operator.pattern.name} gathers nothing to output."
        yield Problem(cause, f"Drop gather_output; it is for {able}.", values.where("gather_output"))
    if "reduce" in values.given and not operator.pattern.reduces:
        able = " and ".join(name for name, pattern in PATTERNS.items() if pattern.reduces)
        cause = f"{operator.pattern.name} does not sum the ranks' products."
        yield Problem(cause, f"Drop reduce; it is for {able}, and their two collectives.", values.where("reduce"))
    if "experts_per_rank" in values.given and not operator.pattern.grouped:
        cause = f"{operator.pattern.name} has no experts."
        yield Problem(cause, "Drop experts_per_rank, or choose a grouped pattern.", values.where("experts_per_rank"))


def _tile_problems(operator: Operator, places: list[Location]) -> Iterator[Problem]:
    dtype = operator.cube_dtype
    unit, why = limits.tile_alignment(dtype), "a pair of MX groups" if dtype.is_mx else "32 bytes"
    for index, (tile, where) in enumerate(zip(operator.tiles, places, strict=True)):
        hint = f"{flow(limits.fitting_tile(tile, dtype, operator.arch)._asdict())} fits."
        if ragged := [side for side, length in tile._asdict().items() if length % unit]:
            yield Problem(f"The tile's {', '.join(ragged)} must be a multiple of {unit} ({why}).", hint, where)
        if tile.l0_k > tile.k:
            yield Problem(f"l0_k ({tile.l0_k}) is larger than k ({tile.k}).", hint, where)
        for use in limits.cube_buffers(tile, dtype, operator.arch):
            if not use.fits:
                cause = f"The tile needs {use.needed} bytes of {use.name}; {operator.arch.title} has {use.available}."
                yield Problem(cause, hint, where)
        if tile.m in (other.m for other in operator.tiles[:index]):
            cause = f"Two tiles have m = {tile.m}, and the launchers tell configurations apart by m alone."
            yield Problem(cause, "Keep one of them.", where)


def _hint(operator: Operator, condition: Condition) -> str:
    if condition.label and condition.key == "comm.tile_m":
        rows = _most_tile_rows(operator)
        return f"A tile_m of {rows} fits." if rows >= 2 else "Use a tile with a smaller n, or fewer epilogue steps."
    if condition.label and not operator.pattern.multiplies:
        return "Use a smaller N, or fewer ranks."
    if condition.label and operator.tiling_follows_shape:
        return "Use a smaller K, fewer ranks, or tiles with a smaller m."
    if condition.key in MATHS_KEYS:
        return f"Give test.shapes and test.ranks that suit it, or change {condition.key}."
    return f"{'Lower' if condition.label else 'Change'} {condition.key}."


def _broken(operator: Operator, workload: Workload, tiling: Tiling, core_counts: tuple[int, ...]) -> list[Condition]:
    return [each for cores in core_counts for each in limits.broken(operator, workload, tiling, cores)]


def _circumstances(condition: Condition, workload: Workload, tile: Tile) -> str:
    """Only what the condition depends on."""
    parts = (
        ({"m", "n", "k"}, f"M, N, K {workload.m}, {workload.n}, {workload.k}"),
        ({"ranks"}, f"{workload.ranks} ranks"),
        (_TILE_SIDES, f"the {tile.m} x {tile.n} tile"),
    )
    named = [text for variables, text in parts if _depends_on(condition, variables)]
    return f"With {' and '.join(named)}: " if named else ""


def _depends_on(condition: Condition, variables: set[str]) -> bool:
    return bool(variables & condition.formula.variables)


def _size_problems(operator: Operator, values: Values) -> Iterator[Problem]:
    """Maths that leaves no room in UB for two rows on their way between ranks, or that makes too long a kernel."""
    for each in operator.vector_passes:
        in_prologue = each.role in ("Prologue", shared_scales.ROLE)
        where = values.where("prologue" if in_prologue else "epilogue")
        what = "The prologue" if in_prologue else f"The {each.role.lower()}"
        if (instructions := sum(1 for _ in each.instructions)) > _MAX_INSTRUCTIONS:
            cause = f"{what} takes {instructions} vector instructions, and the limit is {_MAX_INSTRUCTIONS}."
            yield Problem(cause, "Use fewer reductions that wait for one another, or fewer halves.", where)
        for tile in operator.tiles:
            needed = each.ub_bytes(tile.n, limits.piece_elements(operator))
            room = operator.arch.ub - operator.arch.ub_reserved - 2 * tile.n * operator.staged_size
            if needed > room:
                cause = (
                    f"With the {tile.m} x {tile.n} tile, {what.lower()}'s {len(each.buffers)} buffers must fit in UB "
                    f"({needed} bytes needed, {room} available)."
                )
                smaller = "" if each.by_rows else "a tile with a smaller n, "
                yield Problem(cause, f"Use {smaller}fewer tensors, or fewer values that are needed at once.", where)
                break


def _checked_tiling(operator: Operator, tile: Tile) -> Tiling:
    """Where a rule chooses the interval, it goes as low as a shape needs."""
    return Tiling(tile, operator.comm._replace(interval=1) if operator.tiling_follows_shape else operator.comm)


def _tiling_problems(operator: Operator, values: Values, tiles_fit: bool) -> Iterator[Problem]:
    """The default tiling has to work for the example's shapes, on the smallest part and on a large one."""
    seen = set()
    for ranks, shape, tile in product(operator.test_ranks, operator.example_shapes, operator.tiles):
        workload = operator.workload(*shape, ranks)
        for condition in _broken(
            operator, workload, _checked_tiling(operator, tile), (operator.arch.cores, _MANY_CORES)
        ):
            if condition.formula not in seen and (tiles_fit or not _depends_on(condition, _TILE_SIDES)):
                seen.add(condition.formula)
                chosen = condition.key.partition(".")[0] in values.places
                where = values.where(condition.key if chosen else "test.shapes")
                cause = f"{_circumstances(condition, workload, tile)}{condition.message}."
                yield Problem(cause, _hint(operator, condition), where)


def _file_problems(operator: Operator, values: Values) -> Iterator[Problem]:
    files = {tensor.name: tensor.file_pattern for tensor in operator.tensors}
    for name, _ in operator.file_stems:
        where = values.where(f"test.files.{name}")
        if name not in files:
            yield Problem(f"The operator has no tensor '{name}'.", suggestion(name, files), where)
        elif others := [other for other in files if other != name and files[other] == files[name]]:
            yield Problem(f"'{name}' and '{others[0]}' would share a file.", "Give each its own.", where)


def _tuned(operator: Operator, entries: tuple[Values, ...], problems: list[Problem]) -> tuple[Tuned, ...]:
    found: dict[tuple[Workload, str], Tuned] = {}
    tiles = {tile.m: tile for tile in operator.tiles}
    for entry in entries:
        dtype = OPERAND_DTYPES[entry["dtype"]] if entry["dtype"] else operator.dtypes[0]
        transposes = TRANSPOSES[entry["transpose"]] if entry["transpose"] else operator.transposes[0]
        workload = operator.workload(entry["m"], entry["n"], entry["k"] or 1, entry["ranks"], transposes)
        hint = "Remove the entry, or run `bench --save` or `estimate --save` again."
        if entry["m0"] not in tiles or dtype not in operator.dtypes or transposes not in operator.transposes:
            cause = "The tuned entry names a tile, dtype or transpose that the operator does not have."
            problems.append(Problem(cause, hint, entry.where()))
            continue
        if (workload, dtype.name) in found:
            problems.append(Problem("An earlier tuned entry is for the same workload.", "Keep one.", entry.where()))
        tiling = Tiling(tiles[entry["m0"]], Comm(*(entry[field] for field in Comm._fields)))
        parts = (_MANY_CORES, *operator.arch.core_counts)  # It is used on whichever part accepts it.
        for condition in min((limits.broken(operator, workload, tiling, cores) for cores in parts), key=len):
            problems.append(Problem(f"In this tuned entry, {condition.message}.", hint, entry.where()))
        if (entry["min_m"] or 0) > workload.m:
            cause = f"min_m ({entry['min_m']}) is larger than m ({workload.m})."
            problems.append(Problem(cause, "An entry covers the Ms from min_m up to m.", entry.where("min_m")))
        found[workload, dtype.name] = Tuned(workload, dtype, tiling, entry["min_m"])
    return tuple(found.values())


def build(values: Values, problems: list[Problem]) -> Operator:
    """Adds to `problems`; the result may be used only if there are none."""
    overrides, test = values.section("names", keys.NAMES), values.section("test", keys.TEST)
    files = test["files"].given if test["files"] else {}
    pattern = routed_pattern(pattern_of(values), values, problems)
    settle_matmul_keys(pattern, values, problems)
    transport = TRANSPORTS[values["transport"]]
    fields = read_maths(values, pattern, problems)
    transposes = tuple(TRANSPOSES[name] for name in values["transposes"])
    dtypes = tuple(OPERAND_DTYPES[name] for name in values["dtypes"])
    result = DTYPES[values["output_dtype"] or FP16.name]
    needs_rows_of_a = fields.maths.prologue or pattern.top_k or transport.is_queued or dtypes[0].is_packed
    if needs_rows_of_a and "transposes" not in values.given:
        transposes = tuple(each for each in transposes if not each[0])
    operator = Operator(
        names=Names.derive(
            values.given.get("name", "unnamed"), values.given.get("abbr", "a"), overrides["class"], overrides["enum"]
        ),
        pattern=pattern,
        arch=ARCHS[values["arch"]],
        dtypes=dtypes,
        dequant_to=result if any(each.is_integer for each in dtypes) else None,
        mx_to=result if dtypes[0].is_mx else None,
        maths=fields.maths,
        requires=fields.requires,
        own_tensors=fields.own_tensors,
        reference=values["reference"] or "",
        tiles=(),
        transposes=transposes,
        comm=Comm(0, 0, 0, 0, 0),
        tiling_follows_shape="comm" not in values.places,
        ordered=values["reduce"] == "ordered",
        gather_output=values["gather_output"],
        experts_per_rank=values["experts_per_rank"],
        test_ranks=test["ranks"],
        test_shapes=tuple(
            (each["m"], each["n"], (each["k"] or 1) if pattern.multiplies else 1) for each in test["shapes"]
        ),
        test_harness=test["harness"],
        tolerance=test["tolerance"],
        file_stems=tuple((name, file.removesuffix(".bin")) for name, file in files.items()),
        tuned=(),
        description=values["description"] or "",
        language=values["language"],
        torch=values["torch"],
        gate=values["gate"],
        transport=transport,
        weights=read_weights(values),
        scaling=read_scaling(values),
        sums_int8=bool(values["reduce_dtype"]) and pattern.reduces,
    )
    operator = operator._replace(tiles=_tiles(values, operator.cube_dtype))
    implied = (*antiquant.conditions(operator), *format_conditions(operator), *collective_conditions(operator))
    operator = operator._replace(requires=(*implied, *operator.requires))
    operator = _with_comm(operator, values.section("comm", keys.COMM))
    if "ranks" not in test.given:
        operator = operator._replace(test_ranks=_usable_ranks(operator))
    rows_or_scalars = bool(fields.maths.scalars) or operator.works_on_rows
    roles = [each.role for each in operator.vector_passes]
    problems += names_problems(operator.names, values.where, rows_or_scalars=rows_or_scalars, roles=roles)
    problems += _combination_problems(operator, values)
    problems += experts_problems(operator, values)
    problems += exchange_problems(operator, values)
    places = [tile.where() if isinstance(tile, Values) else values.where() for tile in values["tiles"]]
    tile_problems = list(_tile_problems(operator, places))
    problems += tile_problems
    size_problems = [] if tile_problems else list(_size_problems(operator, values))
    problems += size_problems
    problems += _tiling_problems(operator, values, tiles_fit=not (tile_problems or size_problems))
    if fields.is_valid and not any(map(values.is_wrong, ("pattern", "dtypes"))):
        problems += _file_problems(operator, values)
    return operator if tile_problems else operator._replace(tuned=_tuned(operator, values["tuned"], problems))


def _usable_ranks(operator: Operator) -> tuple[int, ...]:
    """The default rank counts that suit the spec's own shapes and core split; failing those, any that do."""
    tiling = _checked_tiling(operator, operator.tiles[0])

    def suits(ranks: int) -> bool:
        shapes = operator._replace(test_ranks=(ranks,)).example_shapes
        return not any(limits.broken(operator, operator.workload(*shape, ranks), tiling) for shape in shapes)

    usable = tuple(filter(suits, operator.test_ranks)) or tuple(filter(suits, range(5, 9))) or tuple(filter(suits, [1]))
    # Conditions that tie a side to the ranks may leave no shape that suits several counts.
    together = operator._replace(test_ranks=usable or operator.test_ranks)
    runs = (together.workload(*shape, ranks) for shape in together.example_shapes for ranks in usable)
    return usable[:1] if any(limits.broken(together, run, tiling) for run in runs) else together.test_ranks


def choices(operator: Operator) -> dict[str, Any]:
    """What a saved spec states, as plain data: the keys that apply to this operator and that shape its code."""
    of_matmul = {
        "tiles": [tile._asdict() for tile in operator.tiles],
        "transposes": [TRANSPOSE_NAMES[layouts] for layouts in operator.transposes],
    }
    return {
        "version": keys.OPERATOR.keys["version"].default,
        "name": operator.names.snake,
        "abbr": operator.names.abbr,
        "pattern": operator.pattern.name,
        **({"split": "columns"} if operator.pattern.splits_columns else {}),
        "arch": operator.arch.name,
        "dtypes": [dtype.name for dtype in operator.dtypes],
        **({"output_dtype": result.name} if (result := operator.dequant_to or operator.mx_to) else {}),
        "epilogue": list(operator.epilogue),
        **(of_matmul if operator.pattern.multiplies else {}),
        **({"transport": operator.transport.name} if operator.transport.is_queued else {}),
        **({"reduce": "ordered"} if operator.ordered else {}),
        **({"experts_per_rank": operator.experts_per_rank} if operator.pattern.grouped else {}),
        **({"top_k": operator.pattern.top_k} if operator.pattern.top_k else {}),
        **({} if operator.tiling_follows_shape else {"comm": operator.comm._asdict()}),
        "test": {"ranks": list(operator.test_ranks)},
    }
