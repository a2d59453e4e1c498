"""Find what a table's rows share, whatever its columns are called.

An interval that overlooks participants or stimuli is far too narrow, so the values are checked too.
"""

import re
from collections.abc import Collection

import numpy as np

from analysis.datasets import coding
from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import columns
from analysis.stats.contrasts import MIN_SAMPLED
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.tables.shapes import names
from foundation.wording import abridge

PARTICIPANT = re.compile(f"{names.CODER_ID.pattern}|pid|(person|subject)(id)?")
STIMULUS = re.compile(
    f"{names.UNIT_ID.pattern}|(vignette|scenario|advert|ad|resume|cv|profile|prompt|video)(id)?"
)
FEWEST_PARTICIPANTS = 10
"""To tell them from a rating on which the arms happen not to overlap."""
MAX_SECOND_SHOWINGS = 0.05


def find_participant(data: Dataset, arm: str | None, answers: Collection[str]) -> None:
    """By its name. A column whose values each keep to one arm, and recur, is asked about."""
    if data.column("participant") or "participant" in data.chosen:
        return
    free = [name for name in _free_columns(data, answers) if not data.is_blank(name).any()]
    arms = data.codes(arm) if arm else np.zeros(len(data.frame), np.int64)
    sizes = {name: len(data.distinct(name)) for name in free if name != arm}
    in_one_arm = [
        name for name in sizes if arms.any() and columns.determines(data.codes(name), arms)
    ]
    # Three judges who scored both arms are not the participants.
    plausible = [name for name in sizes if name in in_one_arm or sizes[name] >= FEWEST_PARTICIPANTS]
    if named := [name for name in plausible if names.suggests(PARTICIPANT, name)]:
        data.found["participant"] = max(named, key=sizes.__getitem__)
        return
    for name in in_one_arm:
        if FEWEST_PARTICIPANTS <= sizes[name] <= len(data.frame) / 2:
            this, none = (data.mention_column("participant", one) for one in (name, ""))
            raise UserError(
                f"{data.source}: each {name} has several rows, all in one arm. If it is who "
                f"answered, or what was randomised, use {this}. If each row is its own "
                f"participant, use {none}."
            )


def find_stimulus(data: Dataset, role: str, arm: str | None, answers: Collection[str]) -> None:
    """By its name, or as words that many participants get and that each gets once."""
    if data.column(role) or role in data.chosen or not (who := data.column("participant")):
        return
    files = np.asarray(data.frame.index.get_level_values(0).factorize()[0])
    people = coding.combine(columns.codes(data, [who, *filter(None, [arm])]), files)
    shared = [
        name
        for name in _free_columns(data, answers)
        if name != arm and 1 < len(data.distinct(name)) <= len(people) / 2
    ]
    fitting = [name for name in shared if names.suggests(STIMULUS, name)]
    if not fitting and columns.repeated_share(people) > 0.4:
        fitting = [
            name
            for name in shared
            if not data.is_numeric(name)
            and columns.repeated_share(coding.combine(people, data.codes(name)))
            <= MAX_SECOND_SHOWINGS
        ]
    if not fitting:
        return
    finest = max(fitting, key=lambda name: len(data.distinct(name)))
    if not all(columns.determines(data.codes(finest), data.codes(name)) for name in fitting):
        choices = " or ".join(data.mention_column(role, name) for name in fitting)
        raise UserError(
            f"{data.source}: {abridge(fitting)} could each be the stimulus. Say which, with "
            f"{choices}."
        )
    data.found[role] = finest


def note_unused_groups(data: Dataset, used: Collection[str]) -> list[str]:
    """For columns of words that recur, which may be schools, sites or searches."""
    unused = [
        name
        for name in ([] if data.is_own else _free_columns(data, used))
        if data.frame[name].dtype.kind == "O"
        and MIN_SAMPLED <= len(data.distinct(name)) <= len(data.frame) / 3
        and not (data.is_numeric(name) or names.suggests(names.CODER_TRAIT, name))
    ]
    if not unused:
        return []
    return [
        f"Rows share values of {abridge(unused)}, and the interval does not allow for that. If "
        f"those values are a sample, name the column in {mention('clusters')}."
    ]


def _free_columns(data: Dataset, taken: Collection[str]) -> list[str]:
    spelt = set(map(data.find_column, taken))
    return [
        name
        for name in columns.free_columns(data)
        if name not in spelt and not names.has_word(name, names.REMARK, names.TIME)
    ]
