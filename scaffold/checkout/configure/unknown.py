"""Values that only a real build knows. Each is a guess with a mark, which stays with it wherever the text goes."""

from __future__ import annotations

import os
import re

MARK = "\ufdd0"
"""Unicode keeps this character for a program's internal use."""
TOOLCHAIN = "/<toolchain>"
"""Stands for the folders of CANN and SHMEM. They exist in a real build, and what they hold is unknown."""
LATEST_VERSION = "999"

BUILT_IN = {
    **dict.fromkeys(("UNIX", "LINUX", "CMAKE_HOST_UNIX", "CMAKE_HOST_LINUX"), "1"),
    **dict.fromkeys(("CMAKE_SYSTEM_NAME", "CMAKE_HOST_SYSTEM_NAME"), "Linux"),
    **dict.fromkeys(("CMAKE_SYSTEM_PROCESSOR", "CMAKE_HOST_SYSTEM_PROCESSOR"), os.uname().machine + MARK),
    **dict.fromkeys(("CMAKE_C_COMPILER_ID", "CMAKE_CXX_COMPILER_ID"), "GNU" + MARK),
    "CMAKE_SIZEOF_VOID_P": "8",
    "CMAKE_VERSION": LATEST_VERSION + MARK,
}
_SET_BY_CMAKE = re.compile(
    r"(CMAKE|PROJECT)_(?!(BUILD_TYPE|CONFIGURATION_TYPES|MATCH_\d|(MODULE|PREFIX)_PATH|\w+_(FLAGS|STANDARD|OUTPUT_DIRECTORY))$)\w+"
)


def may_be_built_in(name: str) -> bool:
    return bool(_SET_BY_CMAKE.fullmatch(name))


def is_unknown(text: str) -> bool:
    return MARK in text or TOOLCHAIN in text


def guess(text: str) -> str:
    return text.replace(MARK, "")
