"""Decide whether an id that several inputs have is the same face in them."""

import re
from collections.abc import Sequence

import numpy as np

from analysis.datasets import coding
from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import columns, evidence, repeats
from analysis.datasets.label_tables.evidence import Verdict
from analysis.datasets.roles import ShapeOptions
from foundation.errors import UserError
from foundation.options.messages import mention, mention_column
from foundation.wording import abridge, count

UNIVERSAL_ID = re.compile(
    r".*(://.+\..+/|[0-9a-f]{8}-[0-9a-f]{4}-|(?=\d*[a-f])[0-9a-f]{16}|(?=\d*[A-Z])[0-9A-Z]{24}).*"
)
"""An address on the web, a UUID, a hash or a task's id, which no two faces get by accident."""
LONGEST_LOCAL_CODER_ID = 9
"""Recruiters' ids are longer, and name the same person in every input."""
SET_COLUMN = "face set"
IDS_SHOWN = 200


def settle(
    data: Dataset, parts: Sequence[Dataset], options: ShapeOptions, compares_coders: bool
) -> None:
    """Ids are made to restart in each set of inputs that share their faces."""
    inputs = np.repeat(np.arange(len(parts)), [len(part.frame) for part in parts])
    is_stated_apart = data.inputs_column in data.id_scope()
    if not (ids := columns.id_columns(data)) or is_stated_apart:
        data.read_as.shared_faces = 0
        return
    if "unit" not in data.roles:  # In search results, it is an image that recurs.
        ids = [*ids[:1], *data.id_scope()]
    sets = _Matcher(data, parts, inputs, ids, options, compares_coders).group()
    if len(set(sets)) > 1 and data.read_as.identity:
        _keep_apart(data, np.array(sets)[inputs], len(set(sets)) == len(parts))
    units = columns.codes(data, columns.id_columns(data))
    shared = round(columns.spanning_share(units, inputs) * columns.size(units))
    data.read_as.shared_faces = shared
    if not shared:
        data.read_as.identity = data.read_as.identity or "No id is in more than one input."
        return
    data.is_relabelled = all(part.is_own for part in parts)
    if "unit" not in data.roles:
        return
    is_one_each = compares_coders and not _has_repeats(units, inputs)
    coder = data.column("coder")
    if is_one_each and coder and "coder" not in data.chosen and len(data.distinct(coder)) == 1:
        raise UserError(
            f"{data.source}: every label is by {coder} '{data.distinct(coder)[0]}'. If each input "
            f"is a different coder's, use {mention_column('coder', '')}. If one coder labelled the "
            f"faces again, use {mention_column('coder', coder)}."
        )
    if is_one_each and not coder:
        data.chosen = {role: name for role, name in data.chosen.items() if role != "coder"}
        data.found["coder"] = data.inputs_column  # Each coder saved a file of their own.
    elif not data.wave and (data.is_relabelled or repeats.are_waves(data, units, inputs)):
        data.wave = data.inputs_column


def _has_repeats(units: np.ndarray, inputs: np.ndarray) -> bool:
    """Whether any input by itself has two labels of a face."""
    return columns.repeated_share(coding.combine(units, inputs)) > 0


def _keep_apart(data: Dataset, sets: np.ndarray, is_each_alone: bool) -> None:
    column = data.inputs_column
    if not is_each_alone:
        data.frame[column := SET_COLUMN] = sets + 1
    data.within = [*data.id_scope(), column]
    coders = [name for own in data.columns_of(["coder"]) for name in data.distinct(own)]
    if coders and max(map(len, coders)) <= LONGEST_LOCAL_CODER_ID and not data.column("study"):
        data.found["study"] = column  # Where faces are numbered anew, coders are too.


class _Matcher:
    def __init__(
        self,
        data: Dataset,
        parts: Sequence[Dataset],
        inputs: np.ndarray,
        ids: list[str],
        options: ShapeOptions,
        compares_coders: bool,
    ) -> None:
        self.data, self.parts, self.inputs, self.ids, self.options = (
            data,
            parts,
            inputs,
            ids,
            options,
        )
        self.units = columns.codes(data, ids)
        self.needs_sharing = compares_coders and not _has_repeats(self.units, inputs)
        """Unless the inputs share their faces, no face has two labels."""

    def group(self) -> list[int]:
        """Each input's set. One that shares no id with an earlier one joins the first set."""
        sets: list[int] = []
        for at in range(len(self.parts)):
            overlaps = {
                number: shared
                for number in dict.fromkeys(sets)
                if len(shared := self._shared(at, self._members(sets, number)))
            }
            same = (
                n
                for n, shared in overlaps.items()
                if self._is_same(at, self._members(sets, n), shared)
            )
            new = max(sets) + 1 if overlaps else 0
            sets.append(next(same, new))
            if sets[-1] == new and overlaps:
                self.data.read_as.identity = "Their ids overlap, but are different faces."
        return sets

    @staticmethod
    def _members(sets: list[int], number: int) -> list[int]:
        return [at for at, own in enumerate(sets) if own == number]

    def _shared(self, at: int, members: list[int]) -> np.ndarray:
        return np.intersect1d(
            self.units[self.inputs == at], self.units[np.isin(self.inputs, members)]
        )

    def _is_same(self, at: int, members: list[int], shared: np.ndarray) -> bool:
        parts = [self.parts[one] for one in (*members, at)]
        if self.options.same_faces is not None:
            return self.options.same_faces
        if all(part.read_as.inputs[0].is_stored for part in parts):
            return True
        rows = np.isin(self.inputs, [*members, at]) & np.isin(self.units, shared)
        both = self.data.view(self.data.frame[rows])
        names = both.view(both.frame.head(IDS_SHOWN)).distinct
        if any(all(map(UNIVERSAL_ID.fullmatch, names(column))) for column in self.ids):
            return True
        verdict = evidence.between(both, self.ids, (self.inputs[rows] == at).astype(int))
        if verdict == Verdict.DIFFERENT and not self.needs_sharing:
            return False
        is_worded = not any(char.isdigit() for name in names(self.ids[0]) for char in name)
        is_distinctive = all(part.is_own for part in parts) or (
            is_worded and len(names(self.ids[0])[0]) > 3
        )
        if verdict == Verdict.SAME or (
            verdict == Verdict.UNSURE and (is_distinctive or self.needs_sharing)
        ):
            return True
        raise UserError(
            f"{abridge([part.source for part in parts])} share {count(len(shared), 'id')}, such as "
            f"'{names(self.ids[0])[0]}', and their answers do not show that these are the same "
            f"faces. If they are, use {mention('same_faces', True)}. If each input numbers its own "
            f"faces, use {mention('same_faces', False)}."
        )
