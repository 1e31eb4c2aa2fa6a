"""What an import found, guessed, dropped and did not understand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["found", "guessed", "dropped", "not understood"]
KINDS: tuple[Kind, ...] = ("found", "guessed", "dropped", "not understood")
MAX_LISTED_CELLS = 6


@dataclass
class Note:
    """One line of the import report. `blocks` is the number of blocks that it applies to."""

    kind: Kind
    text: str
    at: list[tuple[int, ...]] = field(default_factory=list)  # up to MAX_LISTED_CELLS cells
    blocks: int = 0

    def __str__(self) -> str:
        positions = " ".join(f"({x}, {y}, {z})" for x, y, z in self.at)
        suffix = f" and {self.blocks - len(self.at):,} more" if self.blocks > len(self.at) else ""
        return f"{self.text}; at {positions}{suffix}" if positions else self.text


class Notes:
    """The import report. Notes with the same kind and text are merged, with all their cells."""

    def __init__(self) -> None:
        self._notes: dict[tuple[Kind, str], Note] = {}

    def add_note(self, kind: Kind, text: str, cells: Sequence[Sequence[int]] = ()) -> None:
        """Add a note about `cells`, or add the cells to an identical note."""
        text = "".join(character if character.isprintable() else "?" for character in text[:600])
        note = self._notes.setdefault((kind, text), Note(kind, text))
        new_cells = [tuple(map(int, cell)) for cell in cells[:MAX_LISTED_CELLS]]
        if len(new_cells) != 1 or new_cells[0] not in note.at:
            note.at += new_cells[: MAX_LISTED_CELLS - len(note.at)]
            note.blocks += len(cells)

    def iter_kind(self, kind: Kind) -> Iterable[Note]:
        """Iterate over the notes of `kind`, in the order added."""
        return (note for note in self._notes.values() if note.kind == kind)
