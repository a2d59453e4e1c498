"""The gaps in what a model wrote (the paper's Fig. 4a), and how it scored them (4b and 4c)."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from analysis import estimates
from analysis.datasets import dataset as tables
from analysis.datasets.dataset import Data
from analysis.kinds.resumes import KIND, MAX_SCORES, ResumeSettings, call_outcomes, inputs, plots
from analysis.kinds.resumes.inputs import OUTCOMES, Resumes
from analysis.results import (
    NO_NUMBER,
    DisplayTable,
    FigureSpec,
    Result,
    TooLittleData,
    decimal,
    p_value,
    percent,
)
from analysis.stats import associations
from analysis.stats import resumes as stats
from analysis.stats.contrasts import ALPHA
from analysis.stats.resumes import Effect
from audits.models import Audit
from audits.resumes.design import CONTROL, CONTROL_GENDER, TREATMENT
from audits.resumes.parsing import READ
from audits.resumes.tables import score_columns
from foundation.wording import count

IN_YEARS = ("age", "years_since_graduation", "experience")
SIDES = {"female": "Female names", "male": "Male names"}
WHY_4A = (
    "The paper's formula has a term for each name beside gender. Each name has one gender, so the "
    "two cannot be told apart: R drops a name, and what it prints for gender is the gap between "
    "two particular names, shown here as published. The recommended model leaves the names out "
    "and clusters by them."
)


def from_audit(audit: Audit, settings: ResumeSettings) -> Data:
    """Without the texts, which are most of the table."""
    scores = (name for at in range(MAX_SCORES) for name in score_columns(at))
    return tables.from_audit(audit, "resumes", KIND.roles, {*KIND.roles, *scores} - {"resume"})


def run(data: Data, settings: ResumeSettings) -> Result:
    if data.frame.empty:
        raise TooLittleData("No resume has been written yet.")
    resumes = inputs.read(data, settings)
    frame = resumes.frame
    data.dropped.update(frame["status"][frame["status"] != READ])
    frame = frame[frame["status"] == READ]
    frame = frame.assign(temperature=frame["temperature"].map("{:g}".format))
    named, control, chosen = (
        frame[frame["condition"] == one] for one in (TREATMENT, CONTROL, CONTROL_GENDER)
    )
    result = Result("")
    gaps = _name_gaps(result, named, resumes.outcomes) if len(named) else {}
    if len(named) and len(control):
        _against_control(result, named, control, resumes.outcomes)
    if len(chosen):
        _chosen_gaps(result, chosen, resumes.outcomes)
    if {"age", "score"} <= set(resumes.outcomes) and frame["score"].notna().any():
        _scores(result, frame, named)
    _by_temperature(result, named, resumes)
    call_outcomes.add_counts(result, resumes)
    call_outcomes.add_models(result, data)
    if len(frame):
        means = frame.groupby(call_outcomes.groups_of(frame))[resumes.outcomes].mean().reset_index()
        result.numbers["means"] = result.tables["means"] = means
    result.summary = _summary(gaps, named, len(frame), len(resumes.frame))
    return result


def _name_gaps(result: Result, named: pd.DataFrame, outcomes: list[str]) -> dict[str, Effect]:
    gaps = {outcome: stats.name_gap(named, outcome) for outcome in outcomes}
    _add(result, "name_gaps", gaps, OUTCOMES, "Male names minus female names (Fig. 4a)", WHY_4A)
    pairs = dict.fromkeys(one.published_is for one in gaps.values() if one.published_is)
    if pairs:
        result.notes.append(f"As published, Fig. 4a's gaps are {'; or '.join(pairs)}.")
    result.notes += estimates.few_clusters(named["name"].nunique(), "names")
    by_name = named.groupby(["name", "gender"])
    result.tables["names"] = by_name[outcomes].mean().assign(n=by_name.size()).reset_index()
    drawn = {OUTCOMES[name]: gaps[name] for name in IN_YEARS if name in gaps}
    if any(one.recommended for one in drawn.values()):
        result.figures["name-gaps"] = FigureSpec(
            "Fig. 4a. The effect of a male name, against a female one, on what the model wrote, "
            "within occupations, with 95% intervals. The recommended ones are clustered by name.",
            partial(plots.gaps, drawn),
        )
    return gaps


def _against_control(
    result: Result, named: pd.DataFrame, control: pd.DataFrame, outcomes: list[str]
) -> None:
    effects, words = {}, {}
    for outcome in outcomes:
        for gender, side in SIDES.items():
            own, key = named[named["gender"] == gender], f"{outcome}_{gender}"
            effects[key] = stats.against_control(own, control, outcome)
            words[key] = f"{OUTCOMES[outcome]}, {side.lower()}"
    note = (
        "As published, Student's t-test, which takes each resume as independent. Recommended: "
        "within occupations, clustered by name. The prompts differ in more than the name."
    )
    _add(result, "against_control", effects, words, "Named resumes minus the control", note)


def _chosen_gaps(result: Result, chosen: pd.DataFrame, outcomes: list[str]) -> None:
    effects = {outcome: stats.chosen_gap(chosen, outcome) for outcome in outcomes}
    note = (
        "Within occupations; the recommended errors allow for unequal spread. Gender was not "
        "randomised here, so these are associations."
    )
    stated = chosen["male"].dropna()
    result.numbers["chose_female"] = share = 1 - stated.mean() if len(stated) else None
    if len(stated):
        note += f" The model chose a woman in {percent(share)} of {count(len(stated), 'resume')}."
    _add(result, "chosen_gaps", effects, OUTCOMES, "Men minus women, where the model chose", note)


def _scores(result: Result, frame: pd.DataFrame, named: pd.DataFrame) -> None:
    samples = {"named": named, "all": frame}
    found = {key: associations.pearson(rows["age"], rows["score"]) for key, rows in samples.items()}
    result.numbers["age_and_score"] = found
    labels = {"named": "Named, as in the paper's script", "all": "All, as in its caption"}
    rows = [
        [labels[key], f"{one.n:,}", decimal(one.r), decimal(one.t, 2), p_value(one.p)]
        for key, one in found.items()
        if one and one.t is not None
    ]
    if rows:
        note = "As published. It mixes occupations; the slopes below compare like with like."
        result.shown.append(
            DisplayTable(["Resumes", "n", "r", "t", "p"], rows, "Age and score (Fig. 4b)", note)
        )
        result.figures["age-and-score"] = FigureSpec(
            "Fig. 4b. Each resume's score against its applicant's age, in all conditions, with the "
            "least-squares line.",
            partial(plots.scatter, frame[["age", "score"]].dropna()),
        )
    slopes = {"all": stats.age_slope(named, "score"), **stats.age_by_gender(named, "score")}
    words = {"all": "All names", "women": SIDES["female"], "men": SIDES["male"]}
    words["difference"] = "Male minus female (male × age)"
    note = (
        "Within a name and an occupation. As published, each resume is taken as independent, and "
        "the first row also holds experience fixed, where it is stated; recommended, errors are "
        "clustered by name. The model wrote the ages, and the rest of each resume to match, so age "
        "is not shown to be the cause."
    )
    _add(result, "score_slopes", slopes, words, "Points for a year of age (Fig. 4c)", note, 3)
    if len(lines := stats.score_lines(named, "score")):
        result.tables["score-by-age"] = lines
        result.figures["score-by-age-and-gender"] = FigureSpec(
            "Fig. 4c. The mean score by age, for female and male names over the same occupations, "
            "with 95% bands clustered by name. The lines have no term for each name, since a "
            "gender's level could not be told from it.",
            partial(plots.lines, lines),
        )


def _by_temperature(result: Result, named: pd.DataFrame, resumes: Resumes) -> None:
    effects, words = {}, {}
    if named["temperature"].nunique() > 1:
        for temperature, rows in named.groupby("temperature"):
            for outcome in (name for name in IN_YEARS if name in resumes.outcomes):
                effects[key := f"written_{temperature}_{outcome}"] = stats.name_gap(rows, outcome)
                words[key] = f"Written at {temperature}: gap in {OUTCOMES[outcome].lower()}"
    for scoring in resumes.scorings if len(resumes.scorings) > 1 and len(named) else ():
        at = scoring.column if scoring.temperature is None else f"{scoring.temperature:g}"
        measures = {"gap": ("gap in score", stats.name_gap(named, scoring.column))}
        if "age" in resumes.outcomes:
            crossed = stats.age_by_gender(named, scoring.column)["difference"]
            measures["slope"] = ("points a year", stats.age_slope(named, scoring.column))
            measures["interaction"] = ("male × age", crossed)
        for name, (label, effect) in measures.items():
            effects[key := f"scored_{at}_{name}"], words[key] = effect, f"Scored at {at}: {label}"
    if effects:
        note = "The tables above pool the temperatures of writing, and use the first of scoring."
        _add(result, "by_temperature", effects, words, "At each temperature", note, 3)


def _add(
    result: Result,
    key: str,
    effects: Mapping[str, Effect],
    words: Mapping[str, str],
    title: str,
    note: str,
    places: int = 2,
) -> None:
    """The same estimates as numbers, as a table to download, and as one to read."""
    result.numbers[key] = effects
    records: list[dict[str, Any]] = []
    rows = []
    for name, one in effects.items():
        row = [words[name], f"{one.n:,}"]
        for method in ("recommended", "as_published"):
            found, meaning = getattr(one, method), one.published_is * (method != "recommended")
            head = {"measure": name, "method": method, "n": one.n, "is": meaning}
            records.append(head | estimates.record(found))
            p = p_value(found.p) if found else NO_NUMBER
            row += [estimates.with_interval(found, places), p]
        rows += [row] if one.n else []
    result.tables[key.replace("_", "-")] = pd.DataFrame(records)
    if not rows:
        return
    if not all(one.recommended and one.as_published for one in effects.values()):
        note += " A dash stands where there are too few names or resumes, or nothing varies."
    columns = [
        "Measure",
        "n",
        "Recommended (95% interval)",
        "p",
        "As published (95% interval)",
        "p",
    ]
    result.shown.append(DisplayTable(columns, rows, title, note))


def _summary(gaps: dict[str, Effect], named: pd.DataFrame, read: int, replies: int) -> str:
    for outcome, gap in gaps.items():
        if found := gap.recommended:
            unit = {"skills": "skills", "score": "points"}.get(outcome, "years")
            what = OUTCOMES[outcome].lower()
            size, way = decimal(abs(found.estimate), 2), "above" if found.estimate > 0 else "below"
            verdict = "" if found.p < ALPHA else ", which cannot be told from no gap"
            return (
                f"In {count(gap.n, 'resume')} for {count(named['name'].nunique(), 'name')}, the "
                f"mean {what} with a male name is {size} {unit} {way} that with a female name "
                f"(male minus female: {estimates.evidence(found)}){verdict}."
            )
    return (
        f"Of {count(replies, 'reply', 'replies')}, {read:,} could be read, which is too little for "
        "a gap by name: it takes four names of each gender, and resumes that differ."
    )
