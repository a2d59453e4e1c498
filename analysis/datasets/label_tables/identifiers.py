"""Decide which columns name the face and the coder."""

from collections.abc import Sequence

import numpy as np

from analysis.datasets import coding
from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import columns, evidence
from analysis.datasets.label_tables.evidence import Verdict
from foundation.errors import UserError
from foundation.tables.reader import column_key
from foundation.tables.shapes import names
from foundation.tables.shapes.wide import VAGUE_IDS
from foundation.wording import abridge, count

PLAIN_IDS = ("face", "faceid", "unit", "unitid")
"""These mean what they say."""
FEW_REPEATS = 0.2
"""The share of rows that may be a coder's second answer to a face."""
MOST_LABELS_PER_FACE = 30
"""In a table that names no coder. A larger group of rows is a category."""
MOST_CANDIDATES = 60


def follow_layout(data: Dataset) -> None:
    """A known layout settles the roles that the user has not."""
    if not (layout := data.layout):
        return
    roles = {
        columns.unit_role(data) if role == "unit" else role: name
        for role, name in layout.roles.items()
    }
    if roles.keys() & {"image", columns.unit_role(data)}:
        roles = {"image": "", columns.unit_role(data): ""} | roles
    if "image" in data.chosen:
        roles[columns.unit_role(data)] = ""
    data.found |= {role: name for role, name in roles.items() if role in data.roles}
    if layout.answers:
        data.found |= {
            role: data.match_role(role, layout.answers)
            for role in columns.ANSWER_ROLES
            if role in data.roles
        }


def likely_units(data: Dataset) -> list[str]:
    """Such as `Picture No`. `stimulus` is a category instead if it holds words, such as nurse."""
    category = data.columns_of(["category"]) if "category" not in data.chosen else []
    numbered = [name for name in category if _holds_ids(data, name)]
    return [
        name
        for name in (*columns.free_columns(data), *numbered)
        if names.suggests(names.UNIT_ID, name) and _is_filled(data, name)
    ]


def likely_coders(data: Dataset) -> list[str]:
    return [
        name
        for name in columns.free_columns(data)
        if (names.suggests(names.CODER_ID, name) or column_key(name) == "subject")
        and not data.is_blank(name).any()
    ]


def _holds_ids(data: Dataset, column: str) -> bool:
    given = columns.cells(data, column).given
    return 2 * sum(any(map(str.isdigit, cell)) or "." in cell for cell in given) > len(given)


def _is_filled(data: Dataset, column: str) -> bool:
    return bool(data.is_blank(column).mean() < 0.5)


def settle(data: Dataset, compares_coders: bool, question: str | None) -> None:
    """`question` is the column that says which question a row answers, if there is one."""
    role = columns.unit_role(data)
    if not len(data.frame):
        return
    if role not in data.chosen and role not in data.found:
        _UnitFinder(data, compares_coders, question).run()
    if "coder" not in data.chosen and not data.column("coder"):
        _find_coder(data, question)


def _find_coder(data: Dataset, question: str | None) -> None:
    if not (ids := columns.id_columns(data)):
        return
    units = columns.codes(data, [*ids, *filter(None, [question])])
    fitting = [
        name
        for name in likely_coders(data)
        if columns.repeated_share(coding.combine(units, data.codes(name)))
        < columns.repeated_share(units) * 0.75
    ]
    if fitting:  # Of a worker's id and an assignment's, the worker's has fewer values.
        data.found["coder"] = min(fitting, key=lambda name: columns.size(data.codes(name)))


class _UnitFinder:
    def __init__(self, data: Dataset, compares_coders: bool, question: str | None) -> None:
        self.data, self.compares_coders = data, compares_coders
        self.role, self.coder = columns.unit_role(data), data.column("coder")
        self.keys = [*filter(None, [question]), *data.id_scope()]
        """Columns within which a face has its rows."""
        self.named = [name for name in data.named_columns(self.role) if name != question]
        self.likely = [name for name in likely_units(data) if name not in (*self.named, question)]
        self.image = data.column("image")

    def run(self) -> None:
        data = self.data
        if self.role == "face" and (self.named or self.image):
            return  # In search results an image recurs, and has several faces, by design.
        if self.named and column_key(self.named[0]) in PLAIN_IDS:
            self._find_image()
            return
        images = [self.image] if self.image else self.likely
        if not self.image and len({columns.size(data.codes(name)) for name in images}) > 1:
            images = self._choose_among(images)
        usual = [*self.named[:1], *images[:1]]
        reading = self._weigh(usual, [*self.named, *images[:1]]) if usual else []
        if not reading or not self._repeats(reading) or self._is_doubtful(reading):
            self._reject_if_unlisted(reading)
        if self.role == "unit" and len(reading) == 1 and reading[0] in self.likely:
            data.found["unit"] = reading[0]
            return
        data.found[self.role] = next((name for name in reading if name in self.named), "")
        data.found["image"] = images[0] if images and (self.image or images[0] in reading) else ""
        if reading and images[:1] != reading[-1:]:
            data.chosen = {**data.chosen, self.role: reading[0]}  # By itself, whatever the image.

    def _find_image(self) -> None:
        """Faces may be numbered within a picture whose column has an unusual name."""
        faces = self.data.codes(self.named[0])
        finer = (
            name for name in self.likely if not columns.determines(faces, self.data.codes(name))
        )
        if not self.image and (image := next(finer, "")):
            self.data.found["image"] = image

    def _choose_among(self, likely: list[str]) -> list[str]:
        fitting = [name for name in likely if self._repeats([name]) and self._fits([name])]
        if len({columns.size(self.data.codes(name)) for name in fitting}) > 1:
            raise self._question(fitting)
        return fitting or likely

    def _weigh(self, usual: list[str], candidates: list[str]) -> list[str]:
        """The usual reading, unless it gives each face one label and another reading does not."""
        if self._repeats(usual):
            if len(usual) == 1 and not (self.coder or self.compares_coders or self.role == "face"):
                self._reject_if_unrelated(usual[0])
            return usual
        rivals = [name for name in candidates if self._repeats([name]) and self._fits([name])]
        if not self.compares_coders:
            rivals = [
                n
                for n in rivals
                if evidence.within(self.data, [n, *self.keys]) != Verdict.DIFFERENT
            ]
        if not rivals:
            return usual
        others_number_rows = not any(self._repeats([n]) for n in candidates if n != rivals[0])
        is_designed = self.coder and self._is_regular(rivals[0])
        if others_number_rows and (self.compares_coders or is_designed):
            return rivals
        raise self._question(rivals, or_none=not self.compares_coders)

    def _reject_if_unrelated(self, column: str) -> None:
        """Rows of one photograph may be its several faces, and not several coders' labels."""
        if evidence.within(self.data, [column, *self.keys]) == Verdict.DIFFERENT:
            choose = self.data.mention_column
            raise UserError(
                f"{self.data.source}: rows with the same {column} agree no more than by chance, "
                f"and no column names a coder. If they are labels of one face, use "
                f"{choose(self.role, column)}. If each row is a face, use {choose(self.role, '')}."
            )

    def _is_doubtful(self, reading: list[str]) -> bool:
        """`id` and `subject` may be the coder's."""
        is_vague = len(reading) == 1 and column_key(reading[0]) in VAGUE_IDS
        return is_vague and evidence.within(self.data, [*reading, *self.keys]) != Verdict.SAME

    def _reject_if_unlisted(self, reading: list[str]) -> None:
        """Ask if a column with an unknown name groups the rows as a face's id would."""
        data = self.data
        if reading and all(column_key(name) not in VAGUE_IDS for name in reading):
            return
        stimulus = [name for name in data.columns_of(["category"]) if names.is_identifier(name)]
        others = [name for name in (*columns.free_columns(data), *stimulus) if name not in reading]
        possible = (n for n in others if not names.is_never_an_answer(n) and n not in self.keys)
        if found := [
            name for name in list(possible)[:MOST_CANDIDATES] if self._could_be_faces(name)
        ]:
            raise self._question(
                [*found, *filter(lambda name: self._repeats([name]), reading)], True
            )

    def _could_be_faces(self, column: str) -> bool:
        groups = self._codes([column])
        labels_per_face = len(groups) / columns.size(groups)
        if labels_per_face < 1.25 or columns.size(groups) < 3 or not _is_filled(self.data, column):
            return False
        verdict = evidence.within(self.data, [column, *self.keys])
        if not self.coder:
            return labels_per_face <= MOST_LABELS_PER_FACE and verdict == Verdict.SAME
        return self._fits([column]) and (verdict != Verdict.DIFFERENT or self.compares_coders)

    def _codes(self, reading: Sequence[str]) -> np.ndarray:
        return columns.codes(self.data, [*reading, *self.keys])

    def _repeats(self, reading: Sequence[str]) -> bool:
        return columns.repeated_share(self._codes(reading)) > 0

    def _fits(self, reading: Sequence[str]) -> bool:
        """Whether a coder labels each face about once."""
        return (
            not self.coder
            or columns.repeated_share(self._codes([*reading, self.coder])) < FEW_REPEATS
        )

    def _is_regular(self, column: str) -> bool:
        """Whether most faces would have the same number of labels, as a design gives them."""
        sizes = np.bincount(np.bincount(self._codes([column])))
        return bool(sizes[2:].max(initial=0) >= 0.8 * sizes.sum())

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
