"""Generate, wire and verify fused compute-communication operators for CATCCOS.

The names in `__all__` are the Python API, which docs/python-api.md describes. Every submodule is internal.
"""

# ruff: noqa: F405
import typing as _typing

__version__ = "0.2.0"
__all__ = [
    "BadInput",
    "CannotRun",
    "CaseResult",
    "Change",
    "Failed",
    "Fault",
    "Finding",
    "Location",
    "OperatorResult",
    "Plan",
    "Problem",
    "ScaffoldError",
    "Spec",
    "Verdict",
    "VerifyReport",
    "apply_plan",
    "check_tree",
    "estimate_operator",
    "load_spec",
    "plan_new",
    "plan_remove",
    "plan_sync",
    "verify_operators",
]

if _typing.TYPE_CHECKING:
    from scaffold.api import *  # noqa: F403
else:

    def __getattr__(name):
        """Every command imports this module, so the API loads only when one of its names is used."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from scaffold import api

        return getattr(api, name)

    def __dir__():
        return sorted({*__all__, *(name for name in globals() if name.startswith("__"))})
