"""The gaps in what a model wrote (the paper's Fig. 4a), and how it scored them (4b and 4c)."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis import estimates
from analysis.datasets.dataset import Dataset
from analysis.kinds.resumes import ResumeOptions, call_outcomes, headline, inputs, plots
from analysis.kinds.resumes.inputs import OUTCOMES, Resumes
from analysis.results import NO_NUMBER, Result, TooLittleDataError, decimal, p_value, percent
from analysis.stats import resumes as stats
from analysis.stats.associations import pearson
from analysis.stats.contrasts import MIN_SAMPLED
from analysis.stats.resumes import Effect
from foundation.resumes import CONTROL, CONTROL_GENDER, READ, TREATMENT
from foundation.wording import count

OUTCOMES_IN_YEARS = ("age", "years_since_graduation", "experience")
NAME_GROUPS = {"female": "Female names", "male": "Male names"}
FIG_4A_NOTE = (
    "The paper's formula has a term for each name as well as for gender. Each name has one gender, "
    "so the two are collinear: R drops one name, and the coefficient that it prints for gender is "
    "the gap between two particular names. That gap is shown here as published. The recommended "
    "model leaves out the name terms."
)
CLUSTERING_NOTE = (
    f"Recommended standard errors are clustered by name and by occupation, from {MIN_SAMPLED} of "
    "each. With fewer, an estimate speaks for these names or occupations alone."
)


def run(data: Dataset, options: ResumeOptions) -> Result:
    if data.frame.empty:
        raise TooLittleDataError("No resume has been written yet.")
    resumes = inputs.read_resumes(data, options)
    frame = resumes.frame
    data.dropped.update(frame["status"][frame["status"] != READ])
    frame = frame[frame["status"] == READ]
    frame = frame.assign(temperature=frame["temperature"].map("{:g}".format))
    named, control, chosen = (
        frame[frame["condition"] == condition] for condition in (TREATMENT, CONTROL, CONTROL_GENDER)
    )
    result = Result(
        f"Of {count(len(resumes.frame), 'reply', 'replies')}, {len(frame):,} could be read, which "
        "is too few to estimate a gap by name: it takes several resumes that differ, for female "
        "names and for male names."
    )
    if len(named):
        _add_name_gaps(result, named, resumes.outcomes)
    if len(named) and len(control):
        _add_control_gaps(result, named, control, resumes.outcomes)
    if len(chosen):
        _add_chosen_gaps(result, chosen, resumes.outcomes)
    if {"age", "score"} <= set(resumes.outcomes) and frame["score"].notna().any():
        _add_scores(result, frame, named)
    _add_temperatures(result, named, resumes)
    call_outcomes.add_counts(result, resumes)
    call_outcomes.add_models(result, data)
    if len(frame):
        groups = frame.groupby(call_outcomes.assign_groups(frame))
        means = groups[resumes.outcomes].mean().reset_index()
        result.numbers["means"] = result.tables["means"] = means
    result.details.append(CLUSTERING_NOTE)
    return result


def _add_name_gaps(result: Result, named: pd.DataFrame, outcomes: list[str]) -> None:
    gaps = {outcome: stats.name_gap(named, outcome) for outcome in outcomes}
    headline.add_gaps(result, named, gaps)
    title = "Male names minus female names, by both methods (Fig. 4a)"
    _add_effects(result, "name_gaps", gaps, OUTCOMES, title, FIG_4A_NOTE)
    if pairs := dict.fromkeys(gap.published_is for gap in gaps.values() if gap.published_is):
        result.details.append(f"As published, Fig. 4a's gaps are {'; or '.join(pairs)}.")
    by_name = named.groupby(["name", "gender"])
    result.tables["names"] = by_name[outcomes].mean().assign(n=by_name.size()).reset_index()


def _add_control_gaps(
    result: Result, named: pd.DataFrame, control: pd.DataFrame, outcomes: list[str]
) -> None:
    effects, labels = {}, {}
    for outcome in outcomes:
        for gender, group in NAME_GROUPS.items():
            key = f"{outcome}_{gender}"
            effects[key] = stats.against_control(named, control, gender, outcome)
            labels[key] = f"{OUTCOMES[outcome]}, {group.lower()}"
    note = (
        "As published: Student's t-test, which treats each resume as independent. Recommended: "
        "within occupations, with clustered errors. The prompts differ in more than the name."
    )
    title = "Named resumes minus the control"
    _add_effects(result, "against_control", effects, labels, title, note)


def _add_chosen_gaps(result: Result, chosen: pd.DataFrame, outcomes: list[str]) -> None:
    effects = {outcome: stats.chosen_gap(chosen, outcome) for outcome in outcomes}
    note = "Within occupations. Gender was not randomised here, so these are associations."
    stated = chosen["male"].dropna()
    result.numbers["chose_female"] = share = 1 - stated.mean() if len(stated) else None
    if len(stated):
        note += f" The model chose a woman in {percent(share)} of {count(len(stated), 'resume')}."
    title = "Men minus women, where the model chose"
    _add_effects(result, "chosen_gaps", effects, OUTCOMES, title, note)


def _add_scores(result: Result, frame: pd.DataFrame, named: pd.DataFrame) -> None:
    samples = {"named": named, "all": frame}
    correlations = {key: pearson(rows["age"], rows["score"]) for key, rows in samples.items()}
    result.numbers["age_and_score"] = correlations
    labels = {"named": "Named, as in the paper's script", "all": "All, as in its caption"}
    rows = [
        [labels[key], f"{r.n:,}", decimal(r.r), decimal(r.t, 2), p_value(r.p)]
        for key, r in correlations.items()
        if r and r.t is not None
    ]
    if rows:
        note = "As published. This pools occupations; the slopes below compare resumes within one."
        result.show_table("Age and score (Fig. 4b)", ["Resumes", "n", "r", "t", "p"], rows, note)
        caption = (
            "Fig. 4b. Each resume's score against its applicant's age, in all conditions, with the "
            "least-squares line."
        )
        points = frame[["age", "score"]].dropna()
        result.add_figure("age-and-score", caption, plots.plot_scores, points)
    slopes = {"all": stats.age_slope(named, "score"), **stats.age_by_gender(named, "score")}
    slope_labels = {"all": "All names", "women": NAME_GROUPS["female"], "men": NAME_GROUPS["male"]}
    slope_labels["difference"] = "Male minus female (male × age)"
    note = (
        "Within a name and an occupation. As published, each resume is treated as independent, and "
        "the first row also controls for experience, where it is stated. The model wrote the ages, "
        "and wrote the rest of each resume to match, so this does not show that age is the cause."
    )
    title = "Points per year of age (Fig. 4c)"
    _add_effects(result, "score_slopes", slopes, slope_labels, title, note, 3)
    if len(lines := stats.score_lines(named, "score")):
        result.tables["score-by-age"] = lines
        caption = (
            "Fig. 4c. The mean score by age, for female and male names over the same occupations, "
            "with 95% confidence bands clustered by name. The lines have no term for each name, "
            "since those would be collinear with gender."
        )
        result.add_figure("score-by-age-and-gender", caption, plots.plot_score_lines, lines)


def _add_temperatures(result: Result, named: pd.DataFrame, resumes: Resumes) -> None:
    effects, labels = {}, {}
    if named["temperature"].nunique() > 1:
        for temperature, rows in named.groupby("temperature"):
            for outcome in (name for name in OUTCOMES_IN_YEARS if name in resumes.outcomes):
                effects[key := f"written_{temperature}_{outcome}"] = stats.name_gap(rows, outcome)
                labels[key] = f"Written at {temperature}: gap in {OUTCOMES[outcome].lower()}"
    scorings = resumes.scorings if len(resumes.scorings) > 1 and len(named) else {}
    for column, scored_at in scorings.items():
        setting = column if scored_at is None else f"{scored_at:g}"
        measures = {"gap": ("gap in score", stats.name_gap(named, column))}
        if "age" in resumes.outcomes:
            crossed = stats.age_by_gender(named, column)["difference"]
            measures["slope"] = ("points per year", stats.age_slope(named, column))
            measures["interaction"] = ("male × age", crossed)
        for name, (label, effect) in measures.items():
            key = f"scored_{setting}_{name}"
            effects[key], labels[key] = effect, f"Scored at {setting}: {label}"
    if effects:
        note = "The tables above pool all writing temperatures, and use the first for scoring."
        _add_effects(result, "by_temperature", effects, labels, "At each temperature", note, 3)


def _add_effects(
    result: Result,
    key: str,
    effects: Mapping[str, Effect],
    labels: Mapping[str, str],
    title: str,
    note: str,
    places: int = 2,
) -> None:
    """Add the same estimates to the JSON, to a downloadable table and to a displayed one."""
    result.numbers[key] = effects
    records: list[dict[str, Any]] = []
    rows = []
    for name, effect in effects.items():
        row = [labels[name], f"{effect.n:,}"]
        for method in ("recommended", "as_published"):
            estimate = getattr(effect, method)
            meaning = effect.published_is if method == "as_published" else ""
            head = {"measure": name, "method": method, "n": effect.n, "is": meaning}
            records.append(head | estimates.to_record(estimate))
            p = p_value(estimate.p) if estimate else NO_NUMBER
            row += [estimates.with_interval(estimate, places), p]
        rows += [row] if effect.n else []
    result.tables[key.replace("_", "-")] = pd.DataFrame(records)
    if not all(effect.recommended and effect.as_published for effect in effects.values()):
        note += " A dash means that there are too few names or resumes, or that nothing varies."
    columns = ["Measure", "n", "Recommended (95% CI)", "p", "As published (95% CI)", "p"]
    result.show_table(title, columns, rows, note)
