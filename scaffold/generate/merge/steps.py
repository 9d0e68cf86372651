"""Merges the code of the spec's steps. An edit moves with its step, or conflicts if its meaning could change."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from scaffold.generate.merge import buffers
from scaffold.generate.merge.bodies import bodies, has_steps, with_functions_in_new_order
from scaffold.generate.merge.buffers import Surroundings
from scaffold.generate.merge.chunks import Chunk, fingerprints, split
from scaffold.generate.merge.scopes import opened
from scaffold.generate.merge.sections import BodySection, Part, outline
from scaffold.generate.merge.versions import Sides, Versions

_GONE = "This edit was in code that the spec no longer has in this form."
_REPEATED = "This step now runs in other places than before. An edit of its maths belongs in every sweep that has it."
_AMBIGUOUS = "This step occurs several times, and it is not clear which of them has this edit."
_REWRITTEN = "The generated code of this step has changed around the edit."
_BETWEEN = "This edit stood between two steps that are no longer neighbours."
_SWEEPS = "This edit was outside the steps, and the sweeps along the rows have changed."
_BARRIER = "This edit was followed by a barrier, which the next step does not have."


def merge_with_steps(versions: Versions, leading_edits: bool) -> Sides:
    """Each edited body is merged by itself. In the merge of the rest of the file, one chunk stands for it."""
    if not has_steps(versions.path):
        return versions.merged()
    if versions.is_python:
        versions = with_functions_in_new_order(versions)
    gone = buffers.buffer_names(versions.base) - buffers.buffer_names(versions.theirs)
    names = buffers.buffer_names((*versions.ours, *versions.theirs))
    merged: dict[str, Sides] = {}
    for name in bodies(versions.theirs, versions.is_python):
        old, mine, new = (bodies(chunks, versions.is_python).get(name) for chunks in versions[:3])
        if not (old and new):
            continue
        base, theirs = versions.base[old], versions.theirs[new]
        if mine is None and fingerprints(base) != fingerprints(theirs):
            return versions.ours, versions.theirs
        if mine is None or fingerprints(ours := versions.ours[mine]) == fingerprints(base):
            continue
        # It is indented so that it opens no scope in Python.
        stand_in = Chunk("\n", " " * 80 + "...", f"body of {name}")
        if fingerprints(theirs) in (fingerprints(base), fingerprints(ours)):
            merged[stand_in.fingerprint] = ours, ours
        else:
            body = _Body(Versions(base, ours, theirs, versions.path), names, gone, leading_edits)
            merged[stand_in.fingerprint] = body.merged()
        cuts = zip(versions[:3], (old, mine, new), strict=True)
        base, ours, theirs = ([*chunks[: cut.start], stand_in, *chunks[cut.stop :]] for chunks, cut in cuts)
        versions = Versions(base, ours, theirs, versions.path)
    by_hand, generated = (
        _joined(merged[chunk.fingerprint][side] if chunk.fingerprint in merged else [chunk] for chunk in chunks)
        for side, chunks in enumerate(versions.merged())
    )
    return by_hand, generated


def has_leading_edits(base: Sequence[str], header: str, path: str) -> bool:
    """Whether the epilogue header has code that was added at the start of a step.

    A line that was added to a script belongs to the step above it. With such a header it may belong to the one below.
    """
    versions = Versions.of(base, split(header, path), [], path)
    old = bodies(versions.base, False)
    for name, mine in bodies(versions.ours, False).items():
        sections, parts, _ = outline(Versions(versions.base[old.get(name, slice(0))], versions.ours[mine], [], path))
        for part in parts:
            before, after = (
                fingerprints(each for each in side if not each.is_comment and "PipeBarrier" not in each.text)
                for side in (part.before, part.after)
            )
            if sections[part.start].is_step and before and before[0] in after[1:] and before[0] != after[0]:
                return True
    return False


class _Body:
    """One body that both sides have changed. The result is the new sections, with each edit in the one that it had."""

    def __init__(self, body: Versions, names: set[str], gone: set[str], leading_edits: bool) -> None:
        """`names` are those of the buffers, and `gone` those that are no longer generated."""
        self._body, self._names, self._gone, self._leading_edits = body, names, gone, leading_edits
        self._old, self._parts, self._new = outline(body)
        self._old_titles, self._new_titles = (
            fingerprints(each.title for each in one) for one in (self._old, self._new)
        )
        self._by_hand = [each.chunks for each in self._new]
        self._generated = [each.chunks for each in self._new]
        self._orphans: list[list[Chunk]] = [[] for _ in self._new]
        """After each new section, the edited code that has no place any more."""

    def merged(self) -> Sides:
        carried, previous = [], 0
        for part in self._parts:
            places = self._places(part)
            rank = self._old_titles[: part.start].count(self._old_titles[part.start])
            counts = (titles.count(self._old_titles[part.start]) for titles in (self._old_titles, self._new_titles))
            place = places[rank] if len(set(counts)) == 1 and rank < len(places) else None
            if place is not None:
                previous = place + part.end - part.start - 1
                carried += [(part, place)] * self._carry(part, place)
            elif places and part.is_edited:
                self._offer(part, places)
            elif part.is_edited and part.after:
                self._orphans[previous] += self._noted(_GONE, part.after)
        hazards = [(part, place, self._hazard(part, place)) for part, place in carried if not self._body.is_python]
        for part, place, reason in hazards:
            if reason:
                self._conflict(part, place, reason)
        by_hand = _joined(each for pair in zip(self._by_hand, self._orphans, strict=True) for each in pair)
        return by_hand, _joined(self._generated)

    def _places(self, part: Part) -> list[int]:
        """Where the new body has the part's titles."""
        titles = self._old_titles[part.start : part.end]
        return [at for at in range(len(self._new)) if self._new_titles[at : at + len(titles)] == titles]

    def _fresh(self, part: Part, place: int) -> list[Chunk]:
        return _joined(each.chunks for each in self._new[place : place + part.end - part.start])

    def _put(self, part: Part, place: int, by_hand: list[Chunk], generated: list[Chunk]) -> None:
        size = part.end - part.start
        for side, chunks in ((self._by_hand, by_hand), (self._generated, generated)):
            side[place : place + size] = [chunks, *([] for _ in range(size - 1))]

    def _conflict(self, part: Part, place: int, reason: str) -> None:
        fresh = self._fresh(part, place)
        self._put(part, place, self._noted(reason, _indented_as(fresh, part.after)), fresh)

    def _noted(self, reason: str, chunks: list[Chunk]) -> list[Chunk]:
        return [*chunks, self._body.note(reason, (chunks or self._body.theirs)[-1])]

    def _offer(self, part: Part, places: list[int]) -> None:
        """Shows the edit in each place where it may belong."""
        rivals = (each for each in self._parts[: self._parts.index(part)] if each.is_edited)
        if any(fingerprints(each.after) == fingerprints(part.after) for each in rivals if self._places(each) == places):
            return
        alike = [at for at in places if fingerprints(self._fresh(part, at)) == fingerprints(part.before)]
        free = [at for at in alike if self._by_hand[at] is self._new[at].chunks]
        for place in free:
            self._conflict(part, place, _REPEATED)
        if not free:
            self._orphans[places[-1]] += self._noted(_REPEATED, part.after)

    def _carry(self, part: Part, place: int) -> bool:
        """Returns whether edited code was put in its new place without a conflict."""
        fresh = self._fresh(part, place)
        if fingerprints(fresh) == fingerprints(part.after):
            kept = _indented_as(fresh, part.after)
            self._put(part, place, kept, kept)
        elif part.is_edited and part.changes_code and (reason := self._doubt(part, place)):
            self._conflict(part, place, reason)
        elif part.is_edited:
            by_hand, generated = Versions(part.before, _indented_as(fresh, part.after), fresh, self._body.path).merged()
            self._put(part, place, by_hand, by_hand if by_hand == generated else fresh)
            return part.changes_code and by_hand == generated
        return False

    def _doubt(self, part: Part, place: int) -> str | None:
        old, new = self._old_titles, self._new_titles
        if any(each.is_step for each in self._old[part.start : part.end]):
            if fingerprints(self._fresh(part, place)) != fingerprints(part.before):
                return _REWRITTEN
        elif _loops(self._old) != _loops(self._new):
            return _SWEEPS

        alike = (each for each in self._parts if fingerprints(each.before) == fingerprints(part.before))
        same_order = [each for each in old if each in new] == [each for each in new if each in old]
        if not same_order and any(fingerprints(each.after) != fingerprints(part.after) for each in alike):
            return _AMBIGUOUS

        appended = part.appended
        stands_apart = any(each.follows_blank_line for each in appended[:1])
        if appended and (stands_apart or (self._leading_edits and self._body.is_python)):
            following = place + part.end - part.start
            if old[part.end : part.end + 1] != new[following : following + 1]:
                return _BETWEEN
        return None

    def _hazard(self, part: Part, place: int) -> str | None:
        """What the edit would run into in the merged body, which has the other edits too."""
        number, section = self._parts.index(part), self._by_hand[place]
        edited = [each.after for each in self._parts]
        was = Surroundings(_joined(edited[:number]), _joined(edited[number + 1 :]))
        now = Surroundings(_joined(self._by_hand[:place]), _joined(self._by_hand[place + 1 :]))
        used = buffers.words(part.added) & self._names
        if missing := used & self._gone:
            return f"This edit uses `{min(missing)}`, which is no longer generated."
        generated = buffers.words(self._fresh(part, place))
        for name in sorted(used - generated):
            if buffers.is_disturbed(name, section, was, now):
                return f"This edit uses `{name}`, which now holds another value here."
        return _BARRIER if part.appended and buffers.loses_its_barrier(section, was, now) else None


def _joined(lists: Iterable[list[Chunk]]) -> list[Chunk]:
    return [chunk for each in lists for chunk in each]


def _loops(sections: list[BodySection]) -> int:
    return sum(opened(each.title) < 0 for each in sections)


def _indented_as(model: list[Chunk], chunks: list[Chunk]) -> list[Chunk]:
    """For a section that moves into a loop or out of one."""
    if not (model and chunks):
        return chunks
    was, now = (each[0].gap.rpartition("\n")[2] for each in (chunks, model))

    def shifted(text: str) -> str:
        return re.sub(rf"\n{re.escape(was)}(?![\r\n])", "\n" + now, text)

    return [each._replace(gap=shifted(each.gap), text=shifted(each.text)) for each in chunks]
