"""How well does a machine coder match people? After Table 2 of Ulloa and colleagues."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis import figures
from analysis.datasets import (
    breakdowns,
    compared_groups,
    labels,
    levels,
    rates,
    ratings,
    row_tables,
    statuses,
)
from analysis.datasets.dataset import Dataset
from analysis.figures import elements
from analysis.findings import Finding
from analysis.kinds import comparison_report, difference_summary
from analysis.kinds.comparison_report import Measure
from analysis.kinds.machine_coder import IMAGE_TAGS, CoderOptions
from analysis.results import (
    MAX_ROWS_SHOWN,
    NO_NUMBER,
    Numbers,
    Result,
    TooLittleDataError,
    decimal,
    interval,
    percent,
    percent_interval,
)
from analysis.stats.classification import Confusion
from foundation.errors import UserError, suggest
from foundation.options.messages import mention
from foundation.vocabulary import FEMALE, MALE, UNDETERMINED
from foundation.wording import count

GENDER_TAGS = {"Female face": FEMALE, "Male face": MALE}
AGREEMENT = Measure("agreement", "agreement with people", is_share=True)
FACE_COLUMNS = ["perceived_age", "face_size"]
NO_DATA = (
    "No face has both a model's label and people's. Have a model label the collection, then "
    "review some of its images or analyse a labelling study of it."
)
SCORES_NOTE = (
    "Precision is the share of the model's tags that people agree with. Recall is the share of "
    "people's tags that the model found. F is their harmonic mean. The intervals allow for "
    "faces that share a photograph, a person or a category. The corrected F is as in Ulloa and "
    "colleagues, with false positives corrected and misses not."
)
IMAGES_NOTE = (
    "The tags Face and Face-ism count reviewed images. Face is whether there is any face. Face-ism "
    "covers the images in which the detector found one face, and is correct if the reviewer's "
    "boxes of that face and its person each overlap the model's by half."
)


def combine_inputs(parts: Sequence[Dataset], options: CoderOptions) -> Dataset:
    if len(set(map(_is_stored, parts))) > 1:
        raise UserError(
            "Files cannot be scored together with studies or collections, which also have tags "
            "for whole images. Analyse them one at a time."
        )
    if len(models := {part.facts.get("model") for part in parts} - {None}) > 1:
        raise UserError(
            f"The inputs have different machine coders. Name one with {mention('model')}: "
            f"{', '.join(sorted(map(str, models)))}."
        )
    data = row_tables.combine(parts, ["model", "people", "image", "face"])
    if any(part.facts.get("people") != data.facts.get("people") for part in parts):
        data.facts["people"] = "people"
    if any(part.facts.get("calibration") != data.facts.get("calibration") for part in parts):
        data.facts["model"] = None
        data.notes.append("Each input has its own calibration of ages, so none is reported.")
    return data


def run(data: Dataset, options: CoderOptions) -> Result:
    if data.frame.empty:
        raise TooLittleDataError(NO_DATA)
    if not _is_stored(data):
        _keep_one_model(data, options.model)
    if data.column("face"):  # Otherwise each row is a face of its own.
        row_tables.settle_faces(data, ["image", "face"], options.same_faces)
    judgements = pd.concat([*_image_judgements(data), *_face_judgements(data, options)])
    if judgements.empty:
        raise TooLittleDataError(NO_DATA)
    clusters = compared_groups.read_clusters(data, np.arange(len(data.frame)))
    overall = _scores(judgements, [], clusters)
    by_group = []
    columns = dict(breakdowns.read_breakdowns(data, options.by, FACE_COLUMNS))
    for name, groups in columns.items():
        grouped = judgements.assign(group=groups.array.take(judgements["row"].to_numpy()))
        if name in FACE_COLUMNS:  # A face that was missed has none, so recall would always be 1.
            grouped = grouped[grouped["tag"].isin(GENDER_TAGS)]
        within = {column: codes for column, codes in clusters.items() if column != name}
        by_group += [{"by": name, **score} for score in _scores(grouped, ["group"], within)]

    data.is_machine = True
    headline, summary = _headline(data, judgements, clusters)
    result = Result(summary, {"tags": overall, "groups": by_group}, headline=headline)
    _show_overall(result, overall)
    has_images = any(score["tag"] in IMAGE_TAGS for score in overall)
    result.details = [SCORES_NOTE, IMAGES_NOTE] if has_images else [SCORES_NOTE]
    result.tables = {"tags": pd.DataFrame(overall), "groups": pd.DataFrame(by_group)}
    caption = (
        "How often the model agrees with people, and its precision and recall for each tag, with "
        "95% confidence intervals."
    )
    result.add_figure("scores", caption, _plot_scores, headline, overall)
    if model := data.facts.get("model"):
        result.numbers |= {"model": model, "ages": data.facts["calibration"]}
        result.notes.append(f"The machine coder is {model}.")
        if data.facts["calibration"]:
            _show_ages(result, data.facts["calibration"])
        else:
            result.details.append("Its ages are not calibrated, so no age is reported.")
    _show_groups(result, by_group)
    if options.by:
        _add_tests(result, data, columns, _outcomes(judgements))
    return result


def _add_tests(
    result: Result,
    data: Dataset,
    columns: dict[str, pd.Series],
    outcomes: dict[Measure, pd.DataFrame],
) -> None:
    summed_up = {}
    for name, groups in columns.items():
        tests = [
            (measure, compared_groups.compare_rates(data, name, groups, rows))
            for measure, rows in outcomes.items()
        ]
        comparison_report.add_tests(result, name, tests)
        summed_up[name] = tests[:1]
    result.summary += difference_summary.describe(summed_up)


def _is_stored(data: Dataset) -> bool:
    """A stored source has one model's labels, and also rows for whole images."""
    return "people" in data.facts


def _keep_one_model(data: Dataset, wanted: str) -> None:
    statuses.keep_counted(data)
    if not (column := data.column("name")):
        return
    names = data.distinct(column)
    if wanted not in names and (wanted or len(names) > 1):
        raise UserError(f"Name the machine coder with {mention('model')}. {suggest(wanted, names)}")
    if wanted:
        data.drop(data.text(column) != wanted, "another machine coder")


def _judgements(tag: str, units: Any, machine: Any, people: Any, usable: Any) -> pd.DataFrame:
    """`row` is the position in the dataset, by which its group is found."""
    given = {"unit": units, "machine": machine, "people": people}
    table = pd.DataFrame({name: np.asarray(column) for name, column in given.items()})
    return table.assign(tag=tag, row=table.index)[np.asarray(usable)]


def _image_judgements(data: Dataset) -> list[pd.DataFrame]:
    tables = []
    for tag, name in IMAGE_TAGS.items() if _is_stored(data) else ():
        machine, people = (data.booleans(f"{side}_tags_{name}") for side in ("machine", "people"))
        images = levels.ids_by_role(data, "image")
        tables.append(_judgements(tag, images, machine == 1, people == 1, people.notna()))
    return tables


def _face_judgements(data: Dataset, options: CoderOptions) -> list[pd.DataFrame]:
    for role in ("model", "people"):
        data.require(role)
    machine, people = (
        ratings.gender_words(data, role, options.gender_codes) for role in ("model", "people")
    )
    units = levels.ids_by_role(data, "image", "face")
    if units is None or not data.column("face"):  # An image's rows may then be several faces.
        units = pd.Series(np.arange(len(data.frame)), data.frame.index)
    no_face = labels.says_no(data, "has_face")
    usable = ~data.is_blank("face") if _is_stored(data) else np.ones(len(units), dtype=bool)
    reasons = {
        "the model gave the face no gender": machine.isna(),
        "people have not judged the face": people.isna() & ~no_face,
        "people could not settle its gender": people.isin(UNDETERMINED) & ~no_face,
    }
    for reason, unwanted in reasons.items():
        data.dropped[reason] += units[usable & unwanted.to_numpy()].nunique()
        usable &= ~unwanted.to_numpy()
    return [
        _judgements(tag, units, machine == gender, (people == gender) & ~no_face, usable)
        for tag, gender in GENDER_TAGS.items()
    ]


def _scores(
    judgements: pd.DataFrame, keys: list[str], clusters: dict[str, np.ndarray]
) -> list[Numbers]:
    """A face with several occurrences counts once in each of its groups."""
    tags = pd.Categorical(judgements["tag"], [*IMAGE_TAGS, *GENDER_TAGS])
    distinct = judgements.assign(tag=tags, hit=judgements["machine"] & judgements["people"])
    distinct = distinct.dropna(subset=keys).drop_duplicates([*keys, "tag", "unit"])
    cells = distinct.groupby([*keys, "tag"], observed=True)
    scores: list[Numbers] = [
        dict(zip([*keys, "tag"], names, strict=True))
        | Confusion.of(rows["machine"].to_numpy(bool), rows["people"].to_numpy(bool)).record()
        | dict.fromkeys(["precision_low", "precision_high", "recall_low", "recall_high"])
        for names, rows in cells
    ]
    for name, side in (("precision", "machine"), ("recall", "people")):
        if (tagged := distinct[side].to_numpy(bool)).any():
            groups, places = pd.factorize(cells.ngroup().to_numpy()[tagged])
            bounds = rates.measure(distinct[tagged], clusters, groups).intervals.tolist()
            for place, (low, high) in zip(places, bounds, strict=True):
                scores[place] |= {f"{name}_low": low, f"{name}_high": high}
    return scores


def _same_gender(judgements: pd.DataFrame) -> pd.DataFrame:
    """Each row of a face, which is a `hit` if the model gave it the gender that people did."""
    faces = judgements[judgements["tag"].isin(GENDER_TAGS)]
    faces = faces.assign(hit=faces["machine"] & faces["people"])
    return faces.groupby(["row", "unit"], as_index=False).agg(hit=("hit", "any"))


def _outcomes(judgements: pd.DataFrame) -> dict[Measure, pd.DataFrame]:
    """The rates to compare between groups, each with the rows that are a `hit` or not."""
    judged = judgements.assign(hit=judgements["machine"] & judgements["people"])
    outcomes = {AGREEMENT: _same_gender(judgements)}
    for tag in dict.fromkeys(judged["tag"]):
        key = f"recall_{tag.lower().replace(' ', '_').replace('-', '')}"
        recall = Measure(key, f"recall of the tag {tag}", is_share=True)
        outcomes[recall] = judged[(judged["tag"] == tag) & judged["people"]]
    return outcomes


def _headline(
    data: Dataset, judgements: pd.DataFrame, clusters: dict[str, np.ndarray]
) -> tuple[Finding, str]:
    """With the summary. It is about gender or, if no face has one, about finding faces."""
    outcomes, noun = _same_gender(judgements), "face"
    claim = f"The model gives the same gender as the {data.facts.get('people', 'people')} for"
    if outcomes.empty:
        images, noun = judgements[judgements["tag"] == "Face"], "image"
        outcomes = images.assign(hit=images["machine"] == images["people"])
        claim = "The detector and the reviewers agree on whether there is a face in"
    outcomes = outcomes.drop_duplicates("unit")
    share = rates.measure(outcomes, clusters)
    population = compared_groups.describe_population(data, share, f"{noun}s")
    estimate, (low, high) = float(share.values[0]), share.intervals[0].tolist()
    method = f"the share of {noun}s on which they agree, with Korn and Graubard’s interval"
    return (
        Finding(AGREEMENT.key, estimate, (low, high), None, method, str(population)),
        f"{claim} {percent(estimate)} of {count(len(outcomes), noun)} "
        f"(95% CI {percent_interval((low, high))}){population.qualifier}.",
    )


def _format_score(value: float | None) -> str:
    return NO_NUMBER if value is None else decimal(value)


def _with_interval(score: Numbers, name: str) -> str:
    if score[name] is None:
        return NO_NUMBER
    return f"{decimal(score[name])} ({interval([score[f'{name}_low'], score[f'{name}_high']])})"


def _show_overall(result: Result, overall: list[Numbers]) -> None:
    rows = [
        [
            score["tag"],
            *(f"{score[cell]:,}" for cell in ("n", "tp", "tn", "fp", "fn")),
            *(_with_interval(score, name) for name in ("precision", "recall")),
            *map(_format_score, (score["f_score"], score["f_score_without_false_positives"])),
        ]
        for score in overall
    ]
    headings = ["Tag", "N", "TP", "TN", "FP", "FN", "Precision", "Recall", "F", "F, corrected"]
    result.show_table("The model's tags against people's", headings, rows, is_check=True)


def _show_groups(result: Result, by_group: list[Numbers]) -> None:
    for name in dict.fromkeys(score["by"] for score in by_group):
        rows = [
            [
                f"{score['group']}: {score['tag'].lower()}",
                f"{score['n']:,}",
                *(_with_interval(score, measure) for measure in ("precision", "recall")),
                _format_score(score["f_score"]),
            ]
            for score in by_group
            if score["by"] == name
        ]
        note = f"The table 'groups' has all {len(rows):,} rows." * (len(rows) > MAX_ROWS_SHOWN)
        headings = ["Group and tag", "N", "Precision", "Recall", "F"]
        result.show_table(f"By {name.replace('_', ' ')}", headings, rows[:MAX_ROWS_SHOWN], note)


def _show_ages(result: Result, calibration: dict[str, Any]) -> None:
    names = ("mean_absolute_error", "bias", "error_of_guessing_the_mean")
    rows = [
        [row["faces_of"], f"{row['faces']:,}", *(decimal(row[name], 2) for name in names)]
        for row in calibration["errors"]
    ]
    result.show_table(
        "The model's calibrated ages, in bins",
        ["Faces", "N", "Mean absolute error", "Bias", "Error of guessing the mean"],
        rows,
        f"Calibrated on {calibration['on']}. Errors are from {calibration['folds']}-fold "
        "cross-validation. A bias above zero means older than people said.",
    )


def _plot_scores(headline: Finding, tags: list[Numbers]) -> Figure:
    figure, axes = figures.new_plot(5, 1.5 + 0.4 * len(tags))
    series: elements.Series = {
        name.capitalize(): {
            tag["tag"]: (tag[name], (tag[f"{name}_low"], tag[f"{name}_high"]))
            for tag in tags
            if tag[name] is not None
        }
        for name in ("precision", "recall")
    }
    rows = ["All", *(tag["tag"] for tag in tags)]
    overall: elements.Series = {"Agreement": {rows[0]: (headline.estimate, headline.ci)}}
    elements.plot_dots(axes, rows, overall, [figures.BLACK])
    elements.plot_dots(axes, rows, series, [figures.GREEN, figures.PINK])
    axes.set(xlim=(0, 1.02), xlabel="Against people's labels, with 95% CI", ylabel="Tag")
    figure.legend(loc="outside upper center", ncols=3)
    return figure
