"""How well coders agreed: Krippendorff's alpha and Gwet's AC1, from long or wide tables."""

import re
from dataclasses import replace
from typing import Any, get_args

import pandas as pd

from analysis import labels, ratings
from analysis.data import Data
from analysis.kinds.agreement import AgreementSettings
from analysis.ratings import Ratings
from analysis.results import Result, Shown, decimal, interval
from analysis.stats import agreement
from analysis.stats.agreement import Level
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.reading import column_key

CODER_COLUMN = re.compile(r"(rater|coder|judge|annotator|observer|worker)\w+|[rcw]\d+")
MAX_CELLS = 200_000_000
"""Alpha takes memory in proportion to units x categories x categories."""

from_study = labels.from_study


def run(data: Data, settings: AgreementSettings) -> Result:
    labels.keep_what_counts(data)
    if not ratings.has_any(data):
        _make_long(data)
    if (units := labels.units(data)) is None:
        raise data.missing("unit")
    questions = [_as_asked(question, settings) for question in ratings.all_in(data)]
    measured = {}
    for question in questions:
        answered = question.answers.notna().to_numpy()
        if blank := int((~answered).sum()):
            data.dropped[f"no answer for {question.key}"] += blank
        if numbers := _measure(units[answered], question.answers[answered], question):
            measured[question.key] = numbers
    if not measured:
        sentence = "Nothing has labels from two coders, so agreement cannot be measured."
        return Result(sentence, {"questions": {}})

    titles = {question.key: question.title for question in questions}
    result = Result(_summary(measured, titles), {"questions": measured}, [_table(measured, titles)])
    if any(numbers["alpha"] is None for numbers in measured.values()):
        result.notes.append("Alpha is undefined where every answer is the same.")
    if measured.get("label", {}).get("alpha_ordinal") is not None:
        levels = (level for level in get_args(Level) if f"alpha_{level}" in measured["label"])
        rows = [[level, decimal(measured["label"][f"alpha_{level}"])] for level in levels]
        result.shown.append(Shown(["Level", "Alpha"], rows))
    return result


def _make_long(data: Data) -> None:
    """A wide table has a row a unit and a column a coder."""
    if (units := labels.units(data)) is None:
        raise data.missing("unit")
    named = {data.column(role) for role in data.roles}
    others = [column for column in data.frame.columns if column not in named]
    numbered = [column for column in others if CODER_COLUMN.fullmatch(column_key(column))]
    coders = numbered if len(numbered) >= 2 else others
    if len(coders) < 2 or data.column("coder"):
        raise data.missing("label")
    if (repeated := units.duplicated()).any():
        raise UserError(
            f"{data.where(repeated)}: this unit has a row already. If the table has a row an "
            "answer, name its columns with --column coder=NAME --column label=NAME"
        )
    data.notes.append(f"Read as a column a coder: {', '.join(coders)}.")
    data.frame = pd.concat(
        pd.DataFrame({"unit": units.astype(str), "label": data.frame[coder]}) for coder in coders
    )
    data.chosen = {}


def _as_asked(question: Ratings, settings: AgreementSettings) -> Ratings:
    numeric = pd.api.types.is_float_dtype(question.answers)
    if settings.categories and question.key == "label":
        try:
            parse = values.number if numeric else ratings.word
            scale: list[Any] = list(dict.fromkeys(map(parse, settings.categories)))
        except ValueError as error:
            raise UserError(f"--categories: {error}.") from None
        if absent := [category for category in question.categories if category not in scale]:
            raise UserError(f"The answer '{absent[0]}' is not among --categories.")
        question = replace(question, categories=sorted(scale) if numeric else scale)
    if settings.level and question.key != "gender":
        ordered = settings.level == "ordinal" and settings.categories
        if settings.level != "nominal" and not numeric and not ordered:
            raise UserError(
                f"The level {settings.level} needs numbers. "
                "For ordered words, give --level ordinal and list them with --categories."
            )
        if settings.level == "ratio" and any(category < 0 for category in question.categories):
            raise UserError("The level ratio needs numbers that are not negative.")
        question = replace(question, level=settings.level)
    return question


def _measure(units: pd.Series, answers: pd.Series, question: Ratings) -> dict[str, Any] | None:
    categories = question.categories
    if not units.duplicated().any():
        return None
    if units.nunique() * len(categories) ** 2 > MAX_CELLS:
        raise UserError(
            f"{question.title} has {len(categories):,} different answers, too many to compare. "
            "Round them, or put them in bins."
        )
    counts = agreement.value_counts(units, answers, categories)
    levels: list[Level] = ["nominal", question.level]
    if pd.api.types.is_float_dtype(answers):
        levels += ["ordinal", "interval"]
        if min(categories) >= 0:
            levels.append("ratio")
    alphas = {level: agreement.alpha(counts, categories, level) for level in dict.fromkeys(levels)}
    ac1 = agreement.gwet_ac1(counts)
    return {
        "level": question.level,
        "categories": categories,
        "units": len(agreement.pairable(counts)),
        "ratings": int(agreement.pairable(counts).sum()),
        "alpha": alphas[question.level],
        **{f"alpha_{level}": value for level, value in alphas.items()},
        "ac1": ac1 and ac1.value,
        "ac1_se": ac1 and ac1.se,
        "ac1_interval": ac1 and ac1.interval,
        "percent_agreement": agreement.percent_agreement(counts),
    }


def _summary(measured: dict[str, dict[str, Any]], titles: dict[str, str]) -> str:
    parts = [
        f"{decimal(numbers['alpha'], 2)} for {titles[key].lower()} ({numbers['level']})"
        for key, numbers in measured.items()
    ]
    return f"Krippendorff’s alpha is {' and '.join(parts)}; 1 is full agreement and 0 is chance."


def _table(measured: dict[str, dict[str, Any]], titles: dict[str, str]) -> Shown:
    columns = ["Question", "Level", "Alpha", "Gwet’s AC1", "AC1, 95% interval", "Pairs agreeing"]
    rows = [
        [
            titles[key],
            numbers["level"],
            decimal(numbers["alpha"]),
            decimal(numbers["ac1"]),
            interval(numbers["ac1_interval"]),
            f"{numbers['percent_agreement']:.1%}",
            f"{numbers['units']:,}",
            f"{numbers['ratings']:,}",
        ]
        for key, numbers in measured.items()
    ]
    return Shown([*columns, "Units", "Labels"], rows)
