"""Make several tables of labels one, although their columns differ."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.datasets import ratings, stacking, statuses
from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import answers, columns, same_faces, tally
from analysis.datasets.roles import LabelOptions, ShapeOptions
from foundation import vocabulary
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.tables.layouts import label_studio
from foundation.tables.reader import column_key
from foundation.tables.statuses import Status
from foundation.wording import abridge

NAMED_AFTER_THE_INPUT = ("category", "source", "query", "engine", "region", "browser", "wave")
"""An input that lacks one of these has its own name there, so that its rows are not left out."""
COLUMN_NAMES = {"unit": "face"}


def merge(parts: Sequence[Dataset], options: ShapeOptions, compares_coders: bool) -> Dataset:
    _align_answers(parts, compares_coders)
    if isinstance(options, LabelOptions):
        _align_ages(parts, options)
    is_unit_alone = _align_ids(parts)
    data = stack_by_role(parts)
    if is_unit_alone:
        data.chosen = {**data.chosen, "unit": data.found["unit"]}
    data.questions = {name: data.require_column(name) for part in parts for name in part.questions}
    data.genders = list(dict.fromkeys(gender for part in parts for gender in part.genders))
    data.within = list(dict.fromkeys(name for part in parts for name in part.id_scope()))
    data.within += [
        name for name in map(data.require_column, options.ids_within) if name not in data.within
    ]
    data.wave = next((data.require_column(part.wave) for part in parts if part.wave), "")
    same_faces.settle(data, parts, options, compares_coders)
    data.read_as.counts = tally.count(data)
    _merge_uncorrected(data, parts)
    return data


def stack_by_role(parts: Sequence[Dataset]) -> Dataset:
    """One column for each role, whatever each part calls it."""
    _fill_gaps(parts)
    found = _align_roles(parts)
    data = stacking.stack_sources(parts)
    data.is_one_of_several = False
    data.found = {role: name and data.require_column(name) for role, name in found.items()}
    data.chosen = {role: data.found[role] for role in data.chosen if role != "unit"}
    return data


def _assign(part: Dataset, role: str, cells: object, name: str = "") -> None:
    """Give the role a new column."""
    name = name or COLUMN_NAMES.get(role, role)
    if part.find_column(name) in part.columns_of(part.roles.keys() - {role}):
        name = f"{name} (added)"
    columns.add(part, {name: cells})
    part.found[role] = name
    part.chosen = {key: name if key == role else own for key, own in part.chosen.items()}


def _align_answers(parts: Sequence[Dataset], compares_coders: bool) -> None:
    has_gender = any(part.column("gender") for part in parts)
    for part in parts:
        is_asked = "label" in part.chosen or not part.columns_of(answers.NAMED_ROLES)
        if is_asked and not part.questions and (label := part.columns_of(["label"])):
            part.questions = {"label": label[0]}
        possible = dict.fromkeys([*part.questions.values(), *part.columns_of(["label"])])
        genders = [c for c in possible if answers.holds_only(part, c, vocabulary.find_gender)]
        if (has_gender or not compares_coders) and not part.column("gender") and len(genders) == 1:
            part.found["gender"], part.found["label"] = genders[0], ""
            part.chosen = {role: name for role, name in part.chosen.items() if role != "label"}
            part.questions = {n: c for n, c in part.questions.items() if c != genders[0]}
    # A question with no name of its own is the other inputs' only question.
    named = {name for part in parts for name in part.questions if name != "label"}
    for part in parts:
        common = next(iter(named)) if len(named) == 1 else "label"
        part.questions = {common if n == "label" else n: c for n, c in part.questions.items()}
        for name, column in part.questions.items():
            _copy_column(part, column, name)
    _require_same_answers(parts, compares_coders)


def _require_same_answers(parts: Sequence[Dataset], compares_coders: bool) -> None:
    """Or the rows of an input whose column was not recognised would all be left out."""
    needs = [["gender"], ["age", "age_bin", "young"], ["women", "female", "men", "male"]]
    if compares_coders:
        for part in parts:
            if not columns.answer_columns(part):
                raise part.missing_column_error("label", "gender", "age")
        return
    for roles in needs if "young" in parts[0].roles else needs[::2]:
        has = [part for part in parts if part.columns_of(roles)]
        for part in parts:
            if has and not part.columns_of(roles):
                raise part.missing_column_error(next(r for r in roles if has[0].columns_of([r])))


def _align_ages(parts: Sequence[Dataset], options: LabelOptions) -> None:
    """Years beside bins are put in those bins."""
    for part in parts:
        for column in part.columns_of(["age_bin", "age"]) if "young" in part.roles else []:
            if "young" in map(str.casefold, part.distinct(column)):
                part.found |= {"young": column, "age": "", "age_bin": ""}
    read = [(part, age) for part in parts if (age := ratings.read_age(part, options))]
    if read and (young := [part for part in parts if part.columns_of(["young"])]):
        for part in young:
            if not part.columns_of(["age", "age_bin"]):
                raise UserError(
                    f"{part.source} says only who is young, and {read[0][0].source} has ages, so "
                    "they cannot be pooled or compared. Analyse them one at a time."
                )
    scales = {part.source: age.bin_words for part, age in read if age.is_binned}
    words = max(scales.values(), key=lambda bins: sum(map(bool, bins)), default=[])
    for name, bins in scales.items():
        pairs = zip(bins, words, strict=False)
        if len(bins) != len(words) or any(a and _as_range(a) != _as_range(b) for a, b in pairs):
            others = abridge([other for other in scales if scales[other] == words])
            raise UserError(
                f"{name} and {others} have different age bins, so their ages cannot be pooled or "
                f"compared. Analyse them one at a time, or give their common {mention('bins')}."
            )
    for part, age in read:
        part.chosen = {
            role: name for role, name in part.chosen.items() if role not in ("age", "age_bin")
        }
        part.found |= {"age": "", "age_bin": "", "age_words": ""}
        if scales and not age.is_binned:
            age = _put_years_in_bins(part, age, words, options)
        _assign(part, age.key if scales else "age", age.values)
        if not scales:  # They were found to be years.
            part.chosen = {**part.chosen, "age": part.found["age"]}
    for part in parts:
        part.age_bins = words if all(words) else []


def _as_range(words: str) -> object:
    return vocabulary.parse_age_range(words) or words.casefold()


def _put_years_in_bins(
    part: Dataset, years: ratings.Ratings, words: list[str], options: LabelOptions
) -> ratings.Ratings:
    edges = options.bin_edges or vocabulary.bin_edges(words if any(words) else vocabulary.AGE_BINS)
    if len(edges) + 1 != len(words):
        raise UserError(
            f"{part.source} has ages in years, and another input has {len(words)} bins. Say where "
            f"the bins start with {mention('bin_edges')}."
        )
    kept = part.drop_each({"age outside the range": ratings.is_impossible(years)})
    part.notes.append(
        f"The years in {part.source} were put in the other inputs' bins, which start at "
        f"{', '.join(f'{edge:g}' for edge in edges)}."
    )
    return ratings.put_in_bins(replace(years, codes=years.codes[kept]), edges)


def _align_ids(parts: Sequence[Dataset]) -> bool:
    """Returns whether the unit's column names a face by itself, whatever the image."""
    role = columns.unit_role(parts[0])

    def id_roles(part: Dataset) -> tuple[str, ...]:
        ids = columns.id_columns(part)
        return tuple(name for name in (role, "image") if part.column(name) in ids)

    ways = set(map(id_roles, parts))
    # A tool numbers its tasks anew in each batch, so the image is the better name.
    has_tasks = ("unit", "image") in ways and not all(part.is_own for part in parts)
    if len(ways) == 1 and not has_tasks:
        return ways == {("unit",)}
    for part in parts:
        own = part.columns_of(id_roles(part))
        rows = [f"{part.source}, row {at}" for at in range(len(part.frame))]
        if role == "face":
            if not part.column("image"):
                _assign(part, "image", part.frame[own[0]].to_numpy() if own else rows)
            if not part.column("face") and any(role in way for way in ways):
                _assign(part, "face", 1)
        else:
            _assign(part, role, _face_names(part, own) if own else rows)
    return role == "unit"


def _face_names(part: Dataset, own: list[str]) -> np.ndarray:
    """An image with one face names it, as it does in a table that has no other id."""
    part.ids(own[0])
    if len(set(own)) == 1:
        return part.text(own[0]).map(label_studio.original_path).to_numpy()
    faces = pd.Series(part.codes(own[0])).groupby(part.codes(own[1])).transform("nunique")
    images = part.text(own[1]).map(label_studio.original_path).to_numpy()
    return np.where(faces == 1, images, columns.joined_text(part, own[::-1]).to_numpy())


def _fill_gaps(parts: Sequence[Dataset]) -> None:
    for part in parts:
        if "status" in part.roles and statuses.read_statuses(part) is None:
            part.found["status"] = ""
    roles = (*NAMED_AFTER_THE_INPUT, "status", "coder")
    gaps = {role: name for part in parts for role in roles for name in part.columns_of([role])}
    for part, name in zip(parts, stacking.source_names(parts), strict=True):
        if part.read_as.inputs[0].is_stored and not part.column("study"):
            _assign(part, "study", name)  # Every study has its own p0001.
        for role, column in gaps.items():
            if not part.column(role):
                cells = {"status": Status.COUNTED.value, "coder": None}.get(role, name)
                _assign(part, role, cells or _unnamed_coders(part, name), column)


def _unnamed_coders(part: Dataset, name: str) -> list[str]:
    """The first label of each face, the second, and so on."""
    ids = columns.id_columns(part)
    units = columns.codes(part, ids) if ids else np.arange(len(part.frame))
    return [f"{name} {turn}" for turn in pd.Series(units).groupby(units).cumcount() + 1]


def _align_roles(parts: Sequence[Dataset]) -> dict[str, str]:
    """Give each role a column of one name in every part. Returns those names."""
    owns = [{role: part.column(role) for role in part.roles} for part in parts]
    found = {}
    for role in parts[0].roles:
        names = [name for own in owns if (name := own[role])]
        is_shared = len(set(map(column_key, names))) < 2
        found[role] = next(iter(names), "") if is_shared else COLUMN_NAMES.get(role, role)
    for part, own in zip(parts, owns, strict=True):
        given = part.frame
        for role, common in found.items():
            if column := own[role]:
                _copy_column(part, column, common, given)
            elif common and (other := part.find_column(common)) and other not in own.values():
                part.frame = part.frame.drop(columns=other)  # It means something else here.
    return found


def _copy_column(part: Dataset, column: str, name: str, given: pd.DataFrame | None = None) -> None:
    if column_key(column) != column_key(name):
        cells = (part.frame if given is None else given)[column]
        part.frame = part.frame.assign(**{part.find_column(name) or name: cells.array})
        if column in part.value_labels:
            part.value_labels = {**part.value_labels, name: part.value_labels[column]}


def _merge_uncorrected(data: Dataset, parts: Sequence[Dataset]) -> None:
    """A comparison of before and after reviewers' corrections is for one input."""
    data.related = {}
    if notes := [note for part in parts for note in part.facts.get("gender_notes", ())]:
        data.facts = {**data.facts, "gender_notes": notes}
