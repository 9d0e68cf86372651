"""How C++ spells a spec's names and numbers. A name is the spec's own in camelCase, unless that is taken."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import count

from scaffold.model.tensors import pascal_case
from scaffold.spec.naming import CPP_KEYWORDS

_MACROS = "assert errno i386 linux offsetof stderr stdin stdout unix co_await co_return co_yield restrict typeof"


def camel_case(name: str) -> str:
    """A name in capitals would look like a macro, and may be one."""
    pascal = pascal_case(name.lower() if name.isupper() else name)
    return pascal[0].lower() + pascal[1:]


class NameScope:
    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {*CPP_KEYWORDS.split(), *_MACROS.split(), *taken}
        self._names: dict[Hashable, str] = {}

    def name(self, key: Hashable, wanted: str) -> str:
        """The same key always gets the same identifier."""
        if key not in self._names:
            choices = (f"{wanted}{'_' * wanted[-1].isdigit()}{number}" if number > 1 else wanted for number in count(1))
            self._names[key] = next(each for each in choices if each not in self._taken)
            self._taken.add(self._names[key])
        return self._names[key]

    def inner(self) -> NameScope:
        scope = NameScope(self._taken)
        scope._names = dict(self._names)
        return scope


def float_literal(number: float) -> str:
    """Nine digits tell any two floats apart."""
    return f"{float(f'{number:.9g}')!r}f"


def scalar_names(names: Sequence[str]) -> dict[str, str]:
    """The members of the operator's Scalars."""
    scope = NameScope()
    return {name: scope.name(name, camel_case(name)) for name in names}
