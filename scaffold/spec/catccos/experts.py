"""The keys that say how tokens reach their experts, and the rules that tie them to the other keys."""

from __future__ import annotations

from collections.abc import Iterator

from scaffold.errors import Problem
from scaffold.model.index import Index, index
from scaffold.model.operator import Operator
from scaffold.model.patterns import moe_ffn, routed
from scaffold.model.patterns.base import Pattern
from scaffold.model.sizes import Condition
from scaffold.model.syntax import ExpressionError
from scaffold.spec.catccos.maths_keys import Expression
from scaffold.spec.catccos.sizes import pointing_at, read_formula
from scaffold.spec.reading.fields import Choice, Integer, Key, Values

KEYS = (
    Key(
        "top_k",
        Integer(1, routed.MOST_TOP_K),
        "The number of experts for each token. The kernel then takes expert_ids, and no token tables. "
        f"Default: {moe_ffn.DEFAULT_TOP_K} for moe_ffn.",
    ),
    Key(
        "capacity",
        Expression(),
        "The most rows that one rank's experts accept. It is a number, or a formula of m, ranks, experts and top_k.",
    ),
    Key(
        "token_table",
        Choice(("split", "whole")),
        "How token counts are passed: split gives each rank two tables, and whole gives all ranks the same table.",
        "split",
    ),
)
_DISPATCHES = "alltoallv_grouped_matmul and moe_ffn"


def routed_pattern(pattern: Pattern, values: Values, problems: list[Problem]) -> Pattern:
    """The pattern as these keys change it. A key that it cannot take adds to `problems`, and is left out."""

    def refuse(key: str, cause: str, patterns: str) -> None:
        if not values.is_wrong("pattern"):
            problems.append(Problem(cause, f"Drop {key}; it is for {patterns}.", values.where(key)))

    dispatches = pattern.grouped and not pattern.pipeline.computes_first
    no_dispatch = f"{pattern.name} sends no tokens to experts."
    if values["top_k"] and not dispatches:
        refuse("top_k", no_dispatch, _DISPATCHES)
    elif values["top_k"]:
        pattern = (moe_ffn.with_top_k if pattern.combines else routed.top_k_dispatch)(values["top_k"])
    if "token_table" in values.given and (pattern.top_k or not pattern.grouped):
        cause = (
            "With top_k the kernel counts the tokens itself." if pattern.top_k else f"{pattern.name} has no experts."
        )
        refuse("token_table", cause, "the grouped patterns without top_k")
    elif values["token_table"] == "whole":
        pattern = routed.with_one_table(pattern)
    if values["capacity"] and not dispatches:
        refuse("capacity", no_dispatch, _DISPATCHES)
    elif values["capacity"]:
        pattern = _with_capacity(pattern, values, problems)
    return pattern


def _with_capacity(pattern: Pattern, values: Values, problems: list[Problem]) -> Pattern:
    text = values["capacity"]
    try:
        variables = ("m", "ranks", "experts", *["top_k"] * bool(pattern.top_k))
        formula, least, needs = read_formula(text, variables, condition=False)
    except ExpressionError as error:
        problems.append(pointing_at(text, error))
        return pattern
    capacity = formula.substituted({"top_k": Index(pattern.top_k)})
    if not capacity.variables:
        capacity = Index(capacity.evaluate({}))
    if capacity == Index(0):
        hint = "Give at least one row, or drop capacity to have room for any routing."
        problems.append(Problem("The capacity is 0.", hint, values.where("capacity")))
        return pattern
    if least == 0 and capacity.variables:
        needs += (Condition(index("rows >= 1", rows=capacity), "the capacity must be at least one row", "capacity"),)
    return routed.with_capacity(pattern._replace(conditions=(*pattern.conditions, *needs)), capacity)


def taken_names(pattern: Pattern) -> dict[str, str]:
    """Why the spec's maths cannot have a tensor of each of these names."""
    taken = dict.fromkeys(("local_tokens", "global_tokens") * bool(pattern.derived_tables), "the data script uses it")
    if pattern.combines:
        inside = ("b", "hidden", "hidden_scale", "second_product", "returned", "combined", "w2_scale")
        taken |= dict.fromkeys(inside, "the kernel has a buffer of that name")
    return taken


def experts_problems(operator: Operator, values: Values) -> Iterator[Problem]:
    if operator.pattern.top_k and not operator.maths.prologue and operator.transposes_a:
        cause = "With top_k the kernel picks single rows out of A, and those are not contiguous when A is transposed."
        yield Problem(cause, "Keep only nn and nt.", values.where("transposes"))
