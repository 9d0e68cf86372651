"""What the user must hear while a tree is locked or repaired. It goes to standard error, unless a caller takes it."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar

_receiver: ContextVar[Callable[[str], None] | None] = ContextVar("receiver", default=None)


def tell(message: str) -> None:
    if receiver := _receiver.get():
        receiver(message)
    else:
        print(message, file=sys.stderr, flush=True)


@contextlib.contextmanager
def sent_to(receiver: Callable[[str], None]) -> Iterator[None]:
    token = _receiver.set(receiver)
    try:
        yield
    finally:
        _receiver.reset(token)
