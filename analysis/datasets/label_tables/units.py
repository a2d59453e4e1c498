"""Decide which columns name the face, in a long table of no known layout."""

from collections.abc import Sequence

import numpy as np

from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import columns, evidence
from analysis.datasets.label_tables.evidence import Verdict
from foundation.errors import UserError
from foundation.tables.reader import column_key
from foundation.tables.shapes import names
from foundation.wording import abridge, count

PLAIN_IDS = ("face", "faceid", "unit", "unitid")
"""These mean what they say, unless the values plainly say otherwise."""
FEW_REPEATS = 0.2
"""The share of rows that may be a coder's second answer to a face."""
USUAL_LABELS, MOST_LABELS_PER_FACE = 5, 30
"""In a table that names no coder. A larger group of rows is a category."""
MANY_IDS = 8
MOST_CANDIDATES = 60


def likely_units(data: Dataset) -> list[str]:
    """Such as `Picture No`. `stimulus` is a category instead if it holds words, such as nurse."""
    category = data.columns_of(["category"]) if "category" not in data.chosen else []
    numbered = [name for name in category if _holds_ids(data, name)]
    return [
        name
        for name in (*columns.free_columns(data), *numbered)
        if names.suggests(names.UNIT_ID, name) and _is_filled(data, name) and _has_many(data, name)
    ]


def _has_many(data: Dataset, column: str) -> bool:
    """A `target` with a few values is a class, and not a face."""
    values = len(data.distinct(column))
    is_few = not data.column("coder") and values * MOST_LABELS_PER_FACE < len(data.frame)
    return values >= MANY_IDS or (_holds_ids(data, column) and not is_few)


def _holds_ids(data: Dataset, column: str) -> bool:
    given = columns.cells(data, column).given
    return 2 * sum(any(map(str.isdigit, cell)) or "." in cell for cell in given) > len(given)


def _is_filled(data: Dataset, column: str) -> bool:
    return bool(data.is_blank(column).mean() < 0.5)


class UnitFinder:
    def __init__(self, data: Dataset, compares_coders: bool, question: str | None) -> None:
        self.data, self.compares_coders = data, compares_coders
        self.role = columns.unit_role(data)
        self.keys = [*filter(None, [question]), *data.id_scope()]
        """Columns within which a face has its rows."""
        self.named = [name for name in data.named_columns(self.role) if name != question]
        self.likely = [name for name in likely_units(data) if name not in (*self.named, question)]
        self.image = data.column("image")
        self.is_plain = bool(self.named) and column_key(self.named[0]) in PLAIN_IDS
        # A coder who has only one row fits any grouping, and so shows nothing.
        coder = data.column("coder")
        self.coder = coder if coder and self._repeats([coder]) else None

    def run(self) -> None:
        data = self.data
        if self.role == "face" and (self.named or self.image):
            return  # In search results an image recurs, and has several faces, by design.
        images = [self.image] if self.image else self._likely_image()
        usual = [*self.named[:1], *images]
        reading = self._weigh(usual, [*self.named, *images]) if usual else []
        if self._is_doubtful(reading):
            self._reject_if_unlisted(reading)
        if self.role == "unit" and len(reading) == 1 and reading[0] in self.likely:
            data.found["unit"] = reading[0]
            return
        data.found[self.role] = next((name for name in reading if name in self.named), "")
        data.found["image"] = self.image or next((name for name in images if name in reading), "")
        if self.image and self.image not in reading:
            data.chosen = {**data.chosen, self.role: reading[0]}  # By itself, whatever the image.

    def _likely_image(self) -> list[str]:
        """Such as `Picture No`, within which faces may be numbered."""
        likely = self.likely
        if self.is_plain:
            faces, is_counter = self._codes(self.named[:1]), not self._repeats(self.named[:1])
            likely = [
                n for n in likely if is_counter or not columns.determines(faces, self._codes([n]))
            ]
            is_enough = self._fits(self.named[:1]) and self._verdict(self.named[0]) == Verdict.SAME
            # Several photographs of one face are each a unit, and each has its own labels.
            likely = [
                n for n in likely if not is_enough or columns.determines(self._codes([n]), faces)
            ]
        fitting = [name for name in likely if self._repeats([name]) and self._fits([name])]
        if len({columns.size(self.data.codes(name)) for name in fitting}) > 1:
            raise self._question(fitting)
        return (fitting or likely)[:1]

    def _weigh(self, usual: list[str], candidates: list[str]) -> list[str]:
        """The usual reading, unless it leaves most faces one label and another does not."""
        least = 2 * self._share(usual)
        rivals = [name for name in candidates if self._share([name]) > least and self._fits([name])]
        if not (plausible := list(filter(self._is_plausible, rivals))):
            if len(usual) == 1 and not (self.data.column("coder") or self.compares_coders):
                self._reject_if_unrelated(usual[0])
            return usual
        if self.is_plain:
            is_face = plausible == self.named[:1] and self._verdict(plausible[0]) == Verdict.SAME
            if is_face and self.coder:
                return plausible
        elif not any(self._repeats([name]) for name in candidates if name != rivals[0]):
            is_designed = self._is_designed(rivals[0]) and self._verdict(rivals[0]) == Verdict.SAME
            if self.compares_coders or is_designed:
                return rivals  # The other columns only number the rows.
        raise self._question(rivals, or_none=not self.compares_coders)

    def _is_plausible(self, column: str) -> bool:
        if self._is_designed(column) or (self.compares_coders and not self.is_plain):
            return True
        if self.is_plain:  # Faces of one photograph are somewhat alike, and still not one face.
            is_face = column == self.named[0] or self.compares_coders
            return is_face and self._verdict(column) == Verdict.SAME
        return self._verdict(column) != Verdict.DIFFERENT

    def _reject_if_unrelated(self, column: str) -> None:
        """Rows of one photograph may be its several faces, and not several coders' labels."""
        if self.role == "unit" and not self.is_plain and self._verdict(column) == Verdict.DIFFERENT:
            choose = self.data.mention_column
            raise UserError(
                f"{self.data.source}: rows with the same {column} agree no more than by chance, "
                f"and no column names a coder. If they are labels of one face, use "
                f"{choose(self.role, column)}. If each row is a face, use {choose(self.role, '')}."
            )

    def _is_doubtful(self, reading: list[str]) -> bool:
        """`task` may number the rows, and `id` or `subject` may be the coder's."""
        if not reading:
            return True
        is_vague = len(reading) == 1 and names.suggests(names.VAGUE_ID, reading[0])
        if self._repeats(reading):
            return is_vague and self._verdict(reading[0]) != Verdict.SAME
        return is_vague or bool(self.coder and not self.is_plain)

    def _reject_if_unlisted(self, reading: list[str]) -> None:
        """Ask if a column with an unknown name groups the rows as a face's id would."""
        data = self.data
        others = [*columns.free_columns(data), *data.columns_of(["person"] if self.coder else [])]
        others += filter(names.is_identifier, data.columns_of(["category"]))
        possible = [name for name in others if name not in (*reading, *self.keys)]
        if found := list(filter(self._could_be_faces, possible[:MOST_CANDIDATES])):
            own = [name for name in reading if self._repeats([name])]
            raise self._question([*found, *own], or_none=True)

    def _could_be_faces(self, column: str) -> bool:
        groups = self._codes([column])
        labels_per_face = len(groups) / columns.size(groups)
        if labels_per_face < 1.25 or columns.size(groups) < 3 or not _is_filled(self.data, column):
            return False
        if self.coder:
            return self._fits([column]) and (
                self.compares_coders
                or self._is_designed(column)
                or (
                    self._verdict(column) != Verdict.DIFFERENT
                    and not names.is_never_an_answer(column)
                )
            )
        if labels_per_face > MOST_LABELS_PER_FACE:
            return False
        is_orderly = self._is_regular(column) and _holds_ids(self.data, column)
        if is_orderly and labels_per_face <= USUAL_LABELS and not names.is_never_an_answer(column):
            return True
        return self._verdict(column) == Verdict.SAME

    def _codes(self, reading: Sequence[str]) -> np.ndarray:
        return columns.codes(self.data, [*reading, *self.keys])

    def _share(self, reading: Sequence[str]) -> float:
        return columns.repeated_share(self._codes(reading))

    def _repeats(self, reading: Sequence[str]) -> bool:
        return self._share(reading) > 0

    def _fits(self, reading: Sequence[str]) -> bool:
        """Whether a coder labels each face about once."""
        return not self.coder or self._share([*reading, self.coder]) < FEW_REPEATS

    def _verdict(self, column: str) -> Verdict:
        return evidence.within(self.data, [column, *self.keys])

    def _is_regular(self, column: str) -> bool:
        """Whether most faces would have the same number of labels."""
        sizes = np.bincount(np.bincount(self._codes([column])))
        return bool(sizes[2:].max(initial=0) >= 0.8 * sizes.sum())

    def _is_designed(self, column: str) -> bool:
        return bool(self.coder) and self._is_regular(column)

    def _question(self, candidates: list[str], or_none: bool = False) -> UserError:
        data, role = self.data, "image" if self.role == "face" else self.role
        lines = [
            f"- {name}, with {count(columns.size(data.codes(name)), 'face')}: "
            + data.mention_column(role, name)
            for name in candidates
        ]
        if or_none:
            faces = count(len(data.frame), "face")
            lines.append(f"- No column, with {faces}, one per row: {data.mention_column(role, '')}")
        opening = f"{data.source}: the face could be named by {abridge(candidates)}. Say which."
        return UserError("\n".join([opening, *lines]))
