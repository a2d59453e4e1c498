"""Decide which columns hold the coders' answers."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis.datasets import parsers
from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import columns
from analysis.datasets.roles import ShapeOptions
from foundation import vocabulary
from foundation.errors import UserError, suggest
from foundation.options.messages import mention
from foundation.tables import values
from foundation.tables.reader import column_key
from foundation.tables.shapes import names
from foundation.wording import abridge

NAMED_ROLES = ("gender", "age_bin", "age")
REVIEW_COLUMNS = ("status", "assignment_status", "review_status", "approval")
REVIEWS = {"approved", "accepted", "submitted", "pending", "awaiting review", "rejected"}
LIFE_STAGES = ("bab|infant|child", "teen|adolesc", "young", "middle", "old|senior|elder")
FEWEST_REPEATS = 6
"""Further labels by the same coders, to show that a column is about them."""


def drop_rejected(data: Dataset) -> None:
    """A recruiter's decisions, in a table that has lost the rest of its layout."""
    for column in [] if data.layout else filter(None, map(data.find_column, REVIEW_COLUMNS)):
        codes, words = data.encode(column, parsers.spelling_key)
        if REVIEWS.issuperset(words) and not {"approved", "accepted", "rejected"}.isdisjoint(words):
            data.drop(np.array([*words, ""])[codes] == "rejected", "rejected")
            if column == data.column("status"):
                data.found["status"] = ""


def drop_final_answers(data: Dataset) -> None:
    """Rows whose coder is called final or consensus."""
    if coder := data.column("coder"):
        codes, coders = data.factorize(coder)
        is_final = np.array([names.suggests(names.FINAL, name) for name in coders], dtype=bool)
        if not is_final.all():
            data.drop(is_final[codes], "a final answer, and not a coder's")


def adopt(data: Dataset, questions: list[str], *, keeps_others: bool) -> None:
    """Reshaping has made these columns. They replace the table's other answers, or add to them."""
    keys = set(map(column_key, questions))
    data.questions = {question: question for question in questions}
    for role in filter(data.roles.__contains__, columns.ANSWER_ROLES):
        if (column := data.match_role(role, data.questions)) or not keeps_others:
            data.found[role] = column
        if not keeps_others and column_key(data.chosen.get(role, "")) not in keys:
            data.chosen = {key: name for key, name in data.chosen.items() if key != role}
    if data.found.get("age") in questions and data.found.get("age_bin") not in questions:
        data.found["age_bin"] = ""


def settle(data: Dataset, options: ShapeOptions, compares_coders: bool) -> None:
    is_stated = bool(data.questions)
    if data.layout and not is_stated and "coder" in data.layout.roles and columns.id_columns(data):
        offered = data.layout.answers.items()
        ids = data.columns_of(data.roles.keys() - columns.ANSWER_ROLES)
        data.questions = {name: column for name, column in offered if column not in ids}
        is_stated = bool(data.questions)
    if options.questions:
        _keep_asked(data, options.questions)
    elif not data.is_own and len(data.frame):
        for role in filter(data.roles.__contains__, NAMED_ROLES):
            _choose_column(data, role)
        if compares_coders and not is_stated:
            data.questions = {name: name for name in _find_other_questions(data)}
        data.questions = {n: c for n, c in data.questions.items() if _is_question(data, n, c)}
        if is_stated:
            _recognise_by_values(data, compares_coders)
    if data.chosen.keys() & set(columns.ANSWER_ROLES) and not options.questions:
        data.questions = {}
    named = data.columns_of(NAMED_ROLES)
    data.questions = {
        name: column for name, column in data.questions.items() if column not in named
    }
    if not data.is_own:
        _read_age_groups(data)


def _keep_asked(data: Dataset, asked: list[str]) -> None:
    known = {**{column: column for column in data.frame.columns}, **data.questions}
    by_key = {column_key(name): name for name in known}
    for name in asked:
        if column_key(name) not in by_key:
            raise UserError(f"{data.source} has no column '{name}'. {suggest(name, known)}")
    spelt = [by_key[column_key(name)] for name in asked]
    data.questions = {name: data.require_column(known[name]) for name in spelt}
    for role in filter(data.roles.__contains__, NAMED_ROLES):
        data.found[role] = data.match_role(role, data.questions)


def _choose_column(data: Dataset, role: str) -> None:
    """Among gender, sex and perceived_gender, one may be the coder's own, or the true one."""
    if role in data.chosen:
        return
    named = data.columns_of([role]) if role in data.found else data.named_columns(role)
    if named and _is_respondents(data):
        raise UserError(
            f"{data.source} has one row per respondent and names no face, so {named[0]} may be "
            f"their own. Name the faces' columns with {mention('unit_columns')}. If each row is "
            f"about one face, use {data.mention_column(role, named[0])}."
        )
    traits = [name for name in named if _is_coders_trait(data, name)]
    for name in traits:
        why = f"{name} hardly changes for a coder, so it was read as the coder's own."
        data.passed_over = {**data.passed_over, role: why}
        data.notes.append(f"{why} If it is their answer, use {data.mention_column(role, name)}.")
    data.questions = {
        name: column for name, column in data.questions.items() if column not in traits
    }
    left = [name for name in named if name not in traits]
    left = left[:1] + [name for name in left[1:] if not _say_the_same(data, left[0], name)]
    if len(left) > 1:
        left = [name for name in left if _varies_within_faces(data, name)] or left
    if len(left) > 1:
        choices = " or ".join(data.mention_column(role, name) for name in left)
        raise UserError(
            f"{data.source}: {abridge(left)} differ, and each could be the {role}. "
            f"Say which, with {choices}."
        )
    data.found[role] = next(iter(left), "")


def _is_respondents(data: Dataset) -> bool:
    is_survey = data.layout and not data.layout.is_face_set and not columns.id_columns(data)
    return bool(is_survey) and data.chosen.keys().isdisjoint(NAMED_ROLES)


def _say_the_same(data: Dataset, first: str, second: str) -> bool:
    both = data.view(data.frame[~data.is_blank(first) & ~data.is_blank(second)])
    ours, theirs = (both.encode(name, parsers.gender_key)[0] + 1 for name in (first, second))
    pairs = len(np.unique(np.column_stack([ours, theirs]), axis=0))
    return pairs == max(len(np.unique(ours)), len(np.unique(theirs)))


def _varies_within_faces(data: Dataset, column: str) -> bool:
    ids = columns.id_columns(data)
    return bool(ids) and not columns.determines(columns.codes(data, ids), data.codes(column))


def _is_coders_trait(data: Dataset, column: str) -> bool:
    """Whether coders keep to one value, but for slips, while a face gets several."""
    if not (coder := data.column("coder")) or not _varies_within_faces(data, column):
        return False
    answers = data.encode(column, parsers.gender_key)[0]
    coders, answers = data.codes(coder)[answers >= 0], answers[answers >= 0]
    if (again := len(coders) - len(np.unique(coders))) < FEWEST_REPEATS:
        return False
    times = pd.Series(answers).groupby([coders, answers]).size()
    slips = len(coders) - times.groupby(level=0).max().sum()
    # An answer that nearly everyone gives is constant for most coders too.
    by_chance = again * (1 - np.bincount(answers).max() / len(answers))
    return bool(slips <= by_chance / 10 and by_chance >= 2)


def _is_question(data: Dataset, name: str, column: str) -> bool:
    """Of several, those that are remarks or the coder's own traits are left out."""
    if len(data.questions) == 1:
        return True
    is_remark = names.has_word(name, names.REMARK)
    is_answer = columns.cells(data, column).could_be_answers and not is_remark
    return is_answer and not _is_coders_trait(data, column)


def _find_other_questions(data: Dataset) -> list[str]:
    """Where gender and age are absent, or are only the faces' known ones."""
    named = data.columns_of(NAMED_ROLES)
    if any(_varies_within_faces(data, name) for name in named):
        return []
    if label := data.column("label"):
        return [label] if named and _varies_within_faces(data, label) else []
    possible, ids = possible_questions(data), columns.id_columns(data)
    if ids and columns.repeated_share(columns.codes(data, ids)):  # What never varies is the face's.
        return [name for name in possible if _varies_within_faces(data, name)]
    return [] if named else possible


def possible_questions(data: Dataset) -> list[str]:
    """The columns with no role that could hold answers."""
    return [
        name
        for name in columns.free_columns(data)
        if not (names.is_never_an_answer(name) or names.is_identifier(name))
        and not names.suggests(names.CODER_TRAIT, name)
        and columns.cells(data, name).could_be_answers
        and not _is_coders_trait(data, name)
    ]


def _recognise_by_values(data: Dataset, compares_coders: bool) -> None:
    """The only question whose answers are genders is the gender, whatever it is called."""
    tests: dict[str, vocabulary.Finder] = {
        "gender": vocabulary.find_gender,
        "age_bin": vocabulary.find_age_bin,
    }
    for role, find in tests.items():
        same_kind = ["gender"] if role == "gender" else ["age", "age_bin"]
        if role not in data.roles or data.columns_of(same_kind):
            continue
        fitting = [
            column
            for name, column in data.questions.items()
            if not (compares_coders and name == "label") and holds_only(data, column, find)
        ]
        if len(fitting) == 1:
            data.found[role] = fitting[0]
            if data.columns_of(["label"]) == fitting:
                data.found["label"] = ""


def holds_only(data: Dataset, column: str, find: vocabulary.Finder) -> bool:
    given = [cell for cell in data.distinct(column) if not values.is_missing(cell)]
    return bool(given) and all(map(find, given))


def _read_age_groups(data: Dataset) -> None:
    """A table's own age groups, such as 0-2, 3-9 and 10-19, become bins in their order."""
    role = next((role for role in ("age_bin", "age") if data.columns_of([role])), None)
    if not role or data.age_bins or data.is_numeric(column := data.require(role)):
        return
    if holds_only(data, column, vocabulary.find_age_bin):
        return
    if not (groups := _labelled_groups(data, column) or _consecutive_ranges(data, column)):
        return
    numbers = {_group_key(group): number for number, group in enumerate(groups, 1)}
    columns.add(data, {column: data.parse(column, lambda text: numbers.get(_group_key(text)))})
    data.notes.append(f"The age bins of {column}, youngest first: {', '.join(groups)}.")
    data.age_bins, data.found["age_bin"], data.found["age"] = groups, column, ""
    data.chosen = {key: name for key, name in data.chosen.items() if key != "age"}
    data.value_labels = {key: scale for key, scale in data.value_labels.items() if key != column}


def _labelled_groups(data: Dataset, column: str) -> list[str]:
    """Codes may run from old to young, or follow the alphabet."""
    words = list(data.value_labels.get(column, ()))
    ranges = {word: found[0] for word in words if (found := vocabulary.parse_age_range(word))}
    if len(ranges) == len(words):
        return sorted(words, key=ranges.__getitem__)
    stages = [stage for word in words if (stage := _life_stage(word)) is not None]
    if len(set(stages)) < 2 or stages != sorted(stages):
        raise UserError(
            f"{data.source}, column {column}: its labels do not show which of {abridge(words)} is "
            "youngest. Label them with their years, as in 18-29, or save the bins' numbers."
        )
    return words


def _life_stage(words: str) -> int | None:
    return next((at for at, stage in enumerate(LIFE_STAGES) if re.search(stage, words, re.I)), None)


def _group_key(text: str) -> object:
    return vocabulary.parse_age_range(text) or text


def _consecutive_ranges(data: Dataset, column: str) -> list[str]:
    """Empty if one is missing, since the others' numbers would then be wrong."""
    given = [cell for cell in data.distinct(column) if not values.is_missing(cell)]
    words = {found: cell for cell in given if (found := vocabulary.parse_age_range(cell))}
    ranges = sorted(words, key=lambda found: found[0])
    is_whole = all(map(vocabulary.parse_age_range, given)) and all(
        last is not None and first - last in (0, 1) for (_, last), (first, _) in pairwise(ranges)
    )
    return [words[found] for found in ranges] if is_whole else []
