"""Rules that follow each abbreviation through the enum, the maps, the host and the launch map."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import dirname

from scaffold.check.findings import Finding
from scaffold.check.rules.base import entry_place, found, place
from scaffold.checkout.example import is_kernel_header
from scaffold.checkout.index import TreeIndex
from scaffold.checkout.points.base import Entry
from scaffold.checkout.points.docs import AbbreviationTable, OperatorTable
from scaffold.checkout.points.harness import DeviceIncludes, HostIncludes, LaunchFunctions, Registrations
from scaffold.checkout.points.info import SENTINEL, Abbreviations, Enumerators, OperatorNames
from scaffold.checkout.points.lists import ExampleList, GateList
from scaffold.checkout.points.variants import EngineChoice, TileDepths

_MARKERS = (SENTINEL, "UNKNOWN")


def duplicate_entries(index: TreeIndex) -> Iterator[Finding]:
    for point in index.points:
        first: dict[tuple[str, str], Entry] = {}
        for entry in index.entries.get(point.id, ()):
            other = first.setdefault((entry.key, entry.guard), entry)
            is_overload = isinstance(point, LaunchFunctions) and not entry.key.endswith(("FP16", "BF16", "INT8"))
            if other.span != entry.span and not is_overload:
                source = point.source()
                message = f"{entry.key} stands in {point.title} already, on line {source.line(other.span.start)}."
                harmless = isinstance(
                    point, HostIncludes | DeviceIncludes | AbbreviationTable | OperatorTable | GateList
                )
                where = place(source, entry.span.start)
                yield found("duplicate-entry", entry.key, where, message, index.example_of(entry.key), latent=harmless)


def enumerators(index: TreeIndex) -> Iterator[Finding]:
    declared = index.table(Enumerators)
    uses = [
        *((entry.value, entry_place(index, Abbreviations, entry)) for entry in index.table(Abbreviations).values()),
        *((key, entry_place(index, OperatorNames, entry)) for key, entry in index.table(OperatorNames).items()),
        *((key, entry_place(index, Registrations, each[0])) for key, each in index.registrations.items()),
    ]
    for kind in (EngineChoice, TileDepths):
        uses += [(key.rpartition("::")[2], entry_place(index, kind, each)) for key, each in index.table(kind).items()]
    for enum, where in uses:
        if enum not in declared:
            yield found("enumerator-missing", enum, where, f"CocCommType has no {enum}.", index.owners.get(enum))
    taken: dict[int, str] = {}
    number = -1
    for enum, entry in declared.items():
        number = int(entry.value) if entry.value.isdecimal() else number + 1
        other = taken.setdefault(number, enum)
        late = enum not in _MARKERS and SENTINEL in declared and entry.span > declared[SENTINEL].span
        if late or other != enum:
            message = f"{enum} follows {SENTINEL}." if late else f"{enum} has the number of {other}."
            where = entry_place(index, Enumerators, entry)
            yield found("enumerator-order", enum, where, message, index.owners.get(enum))


def abbreviations(index: TreeIndex) -> Iterator[Finding]:
    for abbr, entry in index.table(Abbreviations).items():
        enum, where = entry.value, entry_place(index, Abbreviations, entry)
        example = index.owners.get(enum)
        if enum not in index.table(OperatorNames):
            yield found("operator-name-missing", abbr, where, f"CommTypeOpNameMap lacks {enum} ({abbr}).", example)
        if example and example.host and example.name not in index.hosts:
            message = f"The harness cannot create {example.pascal} ({abbr}): it does not include its host header."
            yield found("host-include-missing", abbr, where, message, example)
        returned = [result.name for result in example.kernel_types] if example else []
        own = [name for name in returned if index.owners.get(name) is example]
        for name in dict.fromkeys(own or [enum]):
            if name not in index.registrations:
                message = f"No launch function is registered for {name} ({abbr})."
                yield found("registration-missing", abbr, where, message, example)
    for name, entry in index.hosts.items():
        if name not in index.abbreviations and name in index.enumerators:
            message = f"The harness includes {name}, but no abbreviation in CommTypeMap leads to it."
            where = entry_place(index, HostIncludes, entry)
            yield found("abbreviation-missing", name, where, message, index.examples[name])


def operator_names(index: TreeIndex) -> Iterator[Finding]:
    for enum, entry in index.table(OperatorNames).items():
        if entry.value not in index.registered:
            message = f'{enum} asks for "{entry.value}", which no REGISTER_OPERATOR gives.'
            where = entry_place(index, OperatorNames, entry)
            yield found("operator-unregistered", entry.value, where, message, index.owners.get(enum))


def kernel_types(index: TreeIndex) -> Iterator[Finding]:
    for example in index.examples.values():
        is_wired = example.name in index.abbreviations or example.name in index.hosts
        for result in example.kernel_types:
            where, owner = place(result.source, result.offset), index.owners.get(result.name)
            if result.name not in index.table(Enumerators):
                yield found("enumerator-missing", result.name, where, f"CocCommType has no {result.name}.", example)
            elif (owner and owner.pascal != example.pascal) or (is_wired and result.name in _MARKERS):
                whose = f", which launches {owner.name}" if owner else ""
                message = f"GetActualKernelType of {example.pascal} returns {result.name}{whose}."
                yield found("wrong-kernel-type", example.pascal, where, message, example, latent=not is_wired)


def launch_map(index: TreeIndex) -> Iterator[Finding]:
    built = index.impl_guards
    for key, entry in index.table(Registrations).items():
        example, where = index.owners.get(key.partition(" ")[0]), entry_place(index, Registrations, entry)
        defined = index.functions.get(entry.value, [])
        launches = [each for each in defined if built is None or each.point.path in built]
        guards = [index.guard_of(launch) for launch in launches]
        if not launches:
            reason = f"is only in {defined[0].point.path}, which is not built" if defined else "is in no impl file"
            yield found("launcher-missing", entry.value, where, f"{entry.value} {reason}.", example)
        elif entry.guard not in guards:
            message = f"{entry.value} is defined {_when(guards[0])}, but registered {_when(entry.guard)}."
            yield found("ifdef-mismatch", entry.value, where, message, example)
    registered = {entry.value for entry in index.entries[index.points.one(Registrations).id]}
    dtypes = tuple({key.partition(" ")[2] for key in index.table(Registrations)} | {"FP16", "BF16", "INT8"})
    for name, (launch, *_) in index.functions.items():
        if name.startswith("Launch") and name.endswith(dtypes) and name not in registered:
            where = place(launch.source, launch.function.span.start)
            example = index.example_of(name)
            yield found("registration-missing", name, where, f"{name} is defined, but not registered.", example)


def _when(guard: str) -> str:
    return f"under {guard}" if guard else "always"


def host_guards(index: TreeIndex) -> Iterator[Finding]:
    """A host that is included more often than it can be launched only costs compile time."""
    for name, entry in index.hosts.items():
        example = index.examples[name]
        guards = [registration.guard for registration in index.registrations_of(example)]
        if guards and entry.guard and any(entry.guard not in guard for guard in guards):
            message = (
                f"{entry.key} is included {_when(entry.guard)}, but its kernel is registered {_when(min(guards))}."
            )
            yield found("ifdef-mismatch", entry.key, entry_place(index, HostIncludes, entry), message, example)


def host_types(index: TreeIndex) -> Iterator[Finding]:
    for example in (index.examples[name] for name in index.hosts):
        for use in example.device_types_in_host:
            message = f"The harness's host compiler does not know {use.name}."
            yield found("device-type-in-host", use.name, place(use.source, use.offset), message, example)


def paths(index: TreeIndex) -> Iterator[Finding]:
    checkout = index.checkout
    for kind in (HostIncludes, DeviceIncludes, ExampleList, GateList):
        for point in index.points.all(kind):
            is_list = isinstance(point, ExampleList | GateList)
            for entry in index.entries.get(point.id, ()):
                if "$" in entry.key or not (is_list or entry.key.endswith(("_host.h", "_device.h"))):
                    continue
                folders = ("examples",) if is_list else (dirname(point.path), *checkout.include_dirs)
                path = f"{entry.key}/CMakeLists.txt" if isinstance(point, ExampleList) else entry.key
                if (is_list or "/" in path) and not any(checkout.has(f"{folder}/{path}") for folder in folders):
                    where, example = place(point.source(), entry.span.start), index.example_of(entry.key)
                    yield found("path-missing", entry.key, where, f"examples/{path} does not exist.", example)


def kernel_paths(index: TreeIndex) -> Iterator[Finding]:
    for example in index.examples.values():
        for source in example.sources:
            for line in source.includes:
                path, where = f"include/{line.argument}", place(source, line.span.start)
                if is_kernel_header(path) and not index.checkout.has(path):
                    yield found("path-missing", line.argument, where, f"{path} does not exist.", example)
