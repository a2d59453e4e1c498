"""What a known layout says about a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from foundation.tables.reader import Sheet


@dataclass(frozen=True)
class Layout:
    name: str
    """The tool or data set, such as MTurk."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """The column for each of coder, unit, image, status and time that the layout settles."""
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


Recognised = tuple[Sheet, Layout | None]
