"""Every name that an operator has in a checkout, derived from one object."""

from __future__ import annotations

from typing import NamedTuple

from scaffold.model.dtypes import DType

# Words that plain case conversion would spell differently from upstream.
_WORDS = {
    "allgather": "AllGather",
    "allreduce": "AllReduce",
    "alltoall": "AllToAll",
    "alltoallv": "AllToAllV",
    "ffn": "FFN",
    "gmm": "GMM",
    "mxfp8": "MxFp8",
}


class Names(NamedTuple):
    snake: str
    """The example's folder, its CMake target and the stem of its files."""
    abbr: str
    """What the harness's run.sh takes."""
    pascal: str
    """The kernel class, and the string in REGISTER_OPERATOR."""
    enum: str
    """The CocCommType enumerator."""

    @classmethod
    def derive(cls, name: str, abbr: str, pascal: str | None = None, enum: str | None = None) -> Names:
        words = (_WORDS.get(word, word.capitalize()) for word in name.split("_"))
        return cls(name, abbr, pascal or "".join(words), enum or name.upper())

    @property
    def host_class(self) -> str:
        return f"{self.pascal}Operator"

    @property
    def config(self) -> str:
        return f"{self.pascal}Config"

    def launcher(self, dtype: DType) -> str:
        return f"Launch{self.pascal}{dtype.enum}"

    @property
    def example_dir(self) -> str:
        return f"examples/{self.snake}"

    @property
    def spec_file(self) -> str:
        return f"{self.example_dir}/operator.yaml"

    @property
    def kernel_header(self) -> str:
        return f"include/catccos/dgemm/kernel/{self.snake}.hpp"

    @property
    def epilogue_header(self) -> str:
        return f"include/catccos/dgemm/kernel/{self.snake}_epilogue.hpp"

    @property
    def host_include(self) -> str:
        """Relative to examples/, as the harness includes it."""
        return f"{self.snake}/{self.snake}_host.h"

    @property
    def device_include(self) -> str:
        return f"{self.snake}/{self.snake}_device.h"
