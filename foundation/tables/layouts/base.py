"""What a layout's module is given, and what it says about a table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from foundation.tables import reader
from foundation.tables.reader import RawRows, Sheet, column_key
from foundation.tables.values import Row

REJECTED = "rejected"
CODER_NAMES = ("coder", "coder_id", "worker", "worker_id", "rater", "rater_id", "annotator")
"""A table with one of these holds coders' labels, and is not a data set's own."""


@dataclass(frozen=True)
class Layout:
    name: str
    """The tool or data set, such as MTurk."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """The column for each of coder, unit, image, status and time that the layout settles.

    If tasks that show one image were made one unit, `task` still tells them apart.
    """
    answers: Mapping[str, str] = field(default_factory=dict)
    """Each question's column, by the question's own name: {"gender": "Answer.gender"}.

    If there are any, no other column is taken for an answer unless the user names it.
    """
    left_out: Mapping[int, str] = field(default_factory=dict)
    """Why a row is not to be analysed, such as "rejected", by its position in the sheet."""
    age_bins: Sequence[str] = ()
    """A data set's own age groups, youngest first."""
    is_face_set: bool = False
    """Whether the labels are a data set's own, with one row per face, and not coders'."""
    notes: Sequence[str] = ()
    background: Collection[str] = ()
    """The columns that are known to describe the task or the coder, and not to be answers."""
    question_texts: Mapping[str, str] = field(default_factory=dict)
    """By column, the question as it was put, if the file has it."""
    is_reviewed: bool = False
    """Whether the status is the requester's decision, such as Approved."""
    is_stacked: bool = False
    """Whether a row of the file became several, which share its number and its other cells."""


Recognised = tuple[Sheet, Layout | None]


@dataclass(frozen=True)
class Candidate:
    """A file's rows, split at one that may be its header."""

    name: str
    loaded: RawRows
    above: Sequence[Row]
    header_row: int
    header: Sequence[str]
    below: Sequence[Row]
    expected: Collection[str] = ()
    """The column names that the caller looks for, which include those that the user gave."""

    @cached_property
    def keys(self) -> dict[str, int]:
        """The index of each column, by `column_key`."""
        return {column_key(name): at for at, name in reversed(list(enumerate(self.header)))}

    def count(self, *names: str) -> int:
        """How many of these columns it has."""
        return sum(column_key(name) in self.keys for name in names)

    def filled(self, name: str) -> list[str]:
        """A column's cells that are not empty. There are none if it has no such column."""
        if (at := self.keys.get(column_key(name))) is None:
            return []
        return [cells[at] for _, cells in self.below if at < len(cells) and cells[at]]

    def to_sheet(self) -> Sheet:
        # The reader changes rows in place.
        below = [(number, list(cells)) for number, cells in self.below]
        loaded = self.loaded._replace(
            rows=[*self.above, (self.header_row, list(self.header)), *below],
            header_first=self.loaded.header_first and not self.above,
        )
        return reader.to_sheet(loaded, self.name, self.header)
