"""NumPy, imported on first use: patterns declare their references beside their shapes, and `new` needs only shapes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["Arrays", "np"]


class _Numpy:
    def __getattr__(self, name: str) -> Any:
        return getattr(import_module("numpy"), name)


if TYPE_CHECKING:
    import numpy as np
else:
    np = _Numpy()

Arrays = dict[str, "np.ndarray"]
"""One rank's tensors by name, in their logical shapes."""
