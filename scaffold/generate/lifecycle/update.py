"""Brings what is in the tree from an operator's old lock to its new rendering, and keeps the hand edits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from scaffold.checkout import Block
from scaffold.checkout.source import Splice, spliced
from scaffold.errors import BadInput, Location, Problem
from scaffold.generate.lifecycle.install import in_the_way
from scaffold.generate.merge.rename import Renaming
from scaffold.generate.merge.steps import has_leading_edits
from scaffold.generate.merge.text import FileText
from scaffold.generate.merge.three_way import Merged, merge, with_markers
from scaffold.generate.tracking.edits import edits_in_block, edits_in_file
from scaffold.generate.tracking.lock import PROJECT, BlockPlace, Fingerprints, OperatorLock, whole_digest
from scaffold.generate.tracking.work_tree import WorkTree, file_bytes, place_of
from scaffold.render.rendered import RenderedFile

K = TypeVar("K")

SETTLE = "Keep what you want from between the markers, and delete them."
_NOTHING = Fingerprints("", ())


def _ancestors(old: Iterable[K], new: Sequence[K], leads: Callable[[K, K], bool]) -> dict[K, K]:
    """For each new file or block that continues an old one, that one."""
    found = {each: each for each in old if each in new}
    for before in old:
        if before not in new:
            heirs = [after for after in new if after not in found and leads(before, after)]
            found.update(dict.fromkeys(heirs[:1], before))
    return found


def _merged(
    base: Fingerprints, edited: str, generated: str, path: str, renaming: Renaming, leading_edits: bool = False
) -> Merged:
    words = renaming.words(generated)
    if whole_digest(edited) == base.whole:
        return Merged(generated, generated)
    if whole_digest(generated) == base.whole and not words:
        return Merged(edited, edited)
    return merge(base.chunks, edited, generated, path, words, leading_edits=leading_edits)


class Update:
    """Edits of shared files wait for `finish`, so that each is parsed a few times however many operators change."""

    def __init__(self, tree: WorkTree) -> None:
        self.tree = tree
        self.conflicts: list[Problem] = []
        self.notes: list[str] = []
        self._replacements: dict[str, tuple[bytes, list[Splice]]] = {}
        self._removals: list[BlockPlace] = []
        self._additions: list[Block] = []
        self._disputes: list[tuple[str, tuple[str, ...], str | None]] = []
        """A conflicting block's point, the keys that it may have, and what the generated side makes of it."""

    def files(self, old: OperatorLock, files: Sequence[RenderedFile], renaming: Renaming) -> dict[str, Fingerprints]:
        """Returns the files that are no longer generated but have to stay for now."""
        tree = self.tree
        ancestors = _ancestors(old.files, [file.path for file in files], renaming.leads)
        leading_edits = self._has_leading_edits(old)
        for file in files:
            source = ancestors.get(file.path)
            if source != file.path and tree.draft.read(file.path) not in (None, file_bytes(file)):
                raise BadInput(in_the_way(file.path))
            data = None if source is None else tree.own_file(source)
            if source is not None and data is not None:
                self._merge_file(old.files[source], source, FileText.of(data), file, renaming, leading_edits)
            elif tree.draft.read(file.path) is None:
                tree.draft.write(file.path, file_bytes(file), file.executable)

        staying = {}
        for path in sorted(old.files.keys() - ancestors.values()):
            if edits := edits_in_file(tree, path, old.files[path]):
                staying[path] = old.files[path]
                cause = "This file is no longer generated, but it was edited by hand."
                self.conflicts.append(Problem(cause, "Move or delete it.", Location(path, edits[0].first_line)))
            elif tree.own_file(path) is not None:
                tree.draft.delete(path)
        return staying

    def _has_leading_edits(self, old: OperatorLock) -> bool:
        path = "" if old.origin == PROJECT else old.tree_names().epilogue_header
        if path not in old.files:
            return False
        text, base = FileText.of(self.tree.own_file(path) or b"").body, old.files[path]
        return whole_digest(text) != base.whole and has_leading_edits(base.chunks, text, path)

    def _merge_file(
        self,
        base: Fingerprints,
        source: str,
        text: FileText,
        file: RenderedFile,
        renaming: Renaming,
        leading_edits: bool,
    ) -> None:
        if whole_digest(file.text) == base.whole == whole_digest(text.body):
            data = text.encode(text.body)
        else:
            merged = _merged(base, text.body, file.text.replace("\n", text.newline), file.path, renaming, leading_edits)
            data = self._settled(file.path, text.encode(merged.by_hand), text.encode(merged.generated))
        if source != file.path:
            self.tree.draft.delete(source)
        if data != self.tree.draft.read(file.path):
            self.tree.draft.write(file.path, data, file.executable)

    def blocks(self, old: OperatorLock, blocks: Sequence[Block], renaming: Renaming) -> None:
        def leads(before: BlockPlace, after: BlockPlace) -> bool:
            return before.point == after.point and renaming.leads(before.key, after.key)

        ancestors = _ancestors(old.blocks, [place_of(block) for block in blocks], leads)
        for block in blocks:
            source = ancestors.get(place_of(block), place_of(block))
            base = old.blocks.get(source, _NOTHING)
            if self.tree.own_block(source) is None:
                # It may have been renamed by hand already.
                source = place_of(block)
            self._merge_block(base, source, block, renaming)

        for place in sorted(old.blocks.keys() - ancestors.values()):
            if edits_in_block(self.tree, place, old.blocks[place]):
                self._disputes.append((place.point, (place.key,), None))
            elif self.tree.own_block(place) is not None:
                self._removals.append(place)

    def _merge_block(self, base: Fingerprints, source: BlockPlace, block: Block, renaming: Renaming) -> None:
        text = self.tree.own_block(source)
        if text is None:
            self._additions.append(block)
            return
        point = self.tree.points[block.point]
        merged = _merged(base, text, block.text, point.path, renaming)
        if merged.by_hand != merged.generated and point.is_prose and source.key == block.key:
            self.notes.append(f"Kept the edited row of {block.key} in {point.path}. It would now be: {block.text}")
        elif merged.by_hand != merged.generated:
            self._disputes.append((block.point, (block.key, source.key), merged.generated))
        # An include has its place in a sorted list, so under a new name it has another.
        moves = source.guard != block.guard or (source.key != block.key and block.text.startswith("#include"))
        if text != block.text == merged.by_hand:
            moves = moves or point.is_misplaced(self.tree.shared_file(block.point), block._replace(key=source.key))
        if moves:
            self._removals.append(source)
            self._additions.append(block._replace(text=merged.by_hand))
        elif merged.by_hand != text:
            data = self.tree.shared_file(block.point)
            splices = self._replacements.setdefault(point.path, (data, []))[1]
            splices += point.replacement(data, source.key, merged.by_hand)

    def finish(self) -> None:
        tree = self.tree
        for path, edit in self._replacements.items():
            tree.draft.write(path, spliced(*edit))
        for place in self._removals:
            tree.remove_block(place)
        tree.add_blocks(self._additions)

        # Markers come last, since a file that holds them no longer parses.
        generated: dict[str, bytes] = {}
        for point_id, keys, text in self._disputes:
            point = tree.points[point_id]
            data = generated.get(point.path) or tree.shared_file(point_id)
            key = next((key for key in keys if point.find(data, key)), keys[0])
            generated[point.path] = point.remove(data, key) if text is None else point.replace(data, key, text)
        for path, data in generated.items():
            tree.draft.write(path, self._settled(path, tree.draft.read(path) or b"", data))

    def _settled(self, path: str, by_hand: bytes, generated: bytes) -> bytes:
        if by_hand == generated:
            return by_hand
        data, lines = with_markers(by_hand, generated)
        cause = "A hand edit and the regenerated code both change this place."
        self.conflicts += [Problem(cause, SETTLE, Location(path, line)) for line in lines]
        return data
