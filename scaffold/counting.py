"""A line of progress that says how far a long run has come."""

from __future__ import annotations


class Counted(str):
    """It reads as `[3/20] text` wherever it is printed. A terminal shows a bar in its place."""

    done: int
    total: int
    routine: bool
    """Whether it says nothing that the bar does not."""

    def __new__(cls, done: int, total: int, text: str, *, routine: bool = True) -> Counted:
        line = super().__new__(cls, f"[{done:>{len(str(total))}}/{total}] {text}")
        line.done, line.total, line.routine = done, total, routine
        return line
