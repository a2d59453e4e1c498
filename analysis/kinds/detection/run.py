"""Does the cropper find some people's faces more often than others'?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis import figures
from analysis.datasets import breakdowns, compared_groups, levels, parsers, rates, row_tables
from analysis.datasets.dataset import Dataset
from analysis.figures import elements
from analysis.findings import Finding
from analysis.kinds import comparison_report, difference_summary
from analysis.kinds.comparison_report import Measure
from analysis.kinds.detection import PERCEIVED, DetectionOptions
from analysis.results import (
    MAX_ROWS_SHOWN,
    DisplayTable,
    Numbers,
    Result,
    TooLittleDataError,
    p_phrase,
    percent,
    percent_interval,
)
from analysis.stats import comparisons
from analysis.stats.comparisons import Comparison
from foundation.options.messages import mention
from foundation.tables import values
from foundation.wording import count

NO_DATA = (
    "There are no images to count. Analyse a cropped collection, or a study of missed faces in "
    "which coders have counted the faces in whole images."
)
UNCODED_NOTE = (
    "Nobody has said which images show a face, so these are detection rates only if all do, as in "
    "a labelled set of faces. For search results, run a study of missed faces."
)
MAX_ROWS_DRAWN = 45
MAX_CHECK_ROWS = 8
RATE = Measure("rate", "the rate", is_share=True)


def combine_inputs(parts: Sequence[Dataset], options: DetectionOptions) -> Dataset:
    data = row_tables.combine(parts, ["faces", "seen", "image", "face"])
    row_tables.settle_faces(data, ["image", "face"], options.same_faces)
    return data


def run(data: Dataset, options: DetectionOptions) -> Result:
    if data.frame.empty:
        raise TooLittleDataError(NO_DATA)
    rows, noun = _read_outcomes(data), "face" if data.column("face") else "image"
    units = rows.drop_duplicates("unit")
    clusters = compared_groups.read_clusters(data, np.arange(len(rows)))
    result = _build_result(data, units, clusters, noun)
    if not data.inputs_column and len(rows.drop_duplicates(["unit", "hit"])) > len(units):
        result.notes.append(
            f"Some rows of the same {noun} differ, and only its first counts. If each row is a "
            f"face of its own, name the column of their ids with {data.mention_column('face')}."
        )

    columns = dict(breakdowns.read_breakdowns(data, options.by, [*PERCEIVED, "gender", "sex"]))
    tests = {
        name: compared_groups.compare_rates(data, name, groups, rows)
        for name, groups in columns.items()
    }
    result.summary += difference_summary.describe(
        {name: [(RATE, test)] for name, test in tests.items() if options.by or test.p is not None}
    )
    adjusted = comparisons.adjust([test.p for test in tests.values()])
    result.numbers["attributes"] = compared = [
        _describe_groups(name, rows.assign(group=groups.array), clusters, tests[name], p_holm)
        for (name, groups), p_holm in zip(columns.items(), adjusted, strict=True)
        if groups.notna().any()
    ]
    result.shown = [
        _comparison_table(one, noun, is_check=not number and len(one["groups"]) <= MAX_CHECK_ROWS)
        for number, one in enumerate(compared)
    ]
    for name in tests if options.by else ():
        comparison_report.add_tests(result, name, [(RATE, tests[name])])
    if records := [{"by": one["by"], **group} for one in compared for group in one["groups"]]:
        result.tables["rates"] = pd.DataFrame(records)
    else:
        result.details.append(
            f"No usual column divides the {noun}s. Name one with {mention('by')}."
        )
    caption = "The detection rate overall and in each group, with 95% confidence intervals."
    result.add_figure("rates", caption, _plot_rates, records[:MAX_ROWS_DRAWN], result.numbers)
    return result


def _build_result(
    data: Dataset, units: pd.DataFrame, clusters: dict[str, np.ndarray], noun: str
) -> Result:
    """With the overall rate, and what to know about it."""
    share, is_coded = rates.measure(units, clusters), bool(data.column("seen"))
    overall = _rate(int(units["hit"].sum()), len(units), share.intervals[0])
    population = compared_groups.describe_population(data, share, f"{noun}s")
    bounds = (overall["low"], overall["high"])
    what = "as many faces as people saw in " if is_coded else "a face in " * (noun == "image")
    summary = (
        f"The detector found {what}{percent(overall['rate'])} of {count(len(units), noun)} "
        f"(95% CI {percent_interval(bounds)}){population.qualifier}."
    )
    method = f"the share of {noun}s, with Korn and Graubard’s interval"
    headline = Finding(RATE.key, overall["rate"], bounds, None, method, str(population))
    result = Result(summary, overall, headline=headline)
    if is_coded:
        seen = int(units["seen"].sum())
        missed = int((units["seen"] - units["faces"]).clip(lower=0).sum())
        result.numbers |= {"faces_seen": seen, "faces_missed": missed}
        result.notes.append(
            f"The detector missed at least {missed:,} of the {count(seen, 'face')} that people "
            "saw. Only counts are compared, so a false detection can hide a miss."
        )
    elif noun == "image":
        result.notes.append(UNCODED_NOTE)
    return result


def _read_face_counts(data: Dataset, column: str) -> np.ndarray:
    """The column holds counts, or else yes and no."""

    def parse(text: str) -> int:
        is_count = values.looks_like_number(text)
        return parsers.parse_count(text) if is_count else values.parse_boolean(text)

    return data.parse(column, parse, parsers.check_count).to_numpy(float)


def _read_outcomes(data: Dataset) -> pd.DataFrame:
    """Drop the rows that lack a count, and say for each other whether its faces were found."""
    detected, seen = data.require("faces"), data.column("seen")
    data.drop(np.isnan(_read_face_counts(data, detected)), "the image is not cropped yet")
    if seen:
        data.drop(np.isnan(_read_face_counts(data, seen)), "people have not counted its faces")
        data.drop(_read_face_counts(data, seen) == 0, "people saw no face")
    if data.frame.empty:
        raise TooLittleDataError(NO_DATA)
    units = levels.ids_by_role(data, "image", "face")
    rows = pd.DataFrame({"faces": _read_face_counts(data, detected)})
    rows["seen"] = _read_face_counts(data, seen) if seen else 1
    rows["row"] = np.arange(len(rows))
    rows["unit"] = rows["row"] if units is None else units.to_numpy()
    return rows.assign(hit=rows["faces"] >= rows["seen"])


def _rate(found: int, images: int, bounds: np.ndarray) -> Numbers:
    low, high = bounds.tolist()
    return {"images": images, "found": found, "rate": found / images, "low": low, "high": high}


def _describe_groups(
    name: str,
    rows: pd.DataFrame,
    clusters: dict[str, np.ndarray],
    test: Comparison,
    p_holm: float | None,
) -> Numbers:
    rows = rows.dropna(subset="group").drop_duplicates(["unit", "group"])
    codes, names = pd.factorize(rows["group"], sort=True)
    within = {column: own for column, own in clusters.items() if column != name}
    bounds = rates.measure(rows, within, codes).intervals
    sizes, hits = np.bincount(codes), np.bincount(codes, rows["hit"].to_numpy())
    groups = [
        {
            "group": str(group),
            **_rate(int(hits[at]), int(sizes[at]), bounds[at]),
            "share_of_images": sizes[at] / len(rows),
            "share_of_found": hits[at] / hits.sum() if hits.any() else None,
        }
        for at, group in enumerate(names)
    ]
    record: Numbers = {"by": name, "groups": groups, "p": test.p, "p_holm": p_holm}
    if (pair := test.only_pair) and pair.interval:
        low, high = max(-pair.interval[1], -1), min(-pair.interval[0], 1)
        which = {"of": pair.reference, "less": pair.group}
        record["difference"] = {**which, "rate": -pair.difference, "low": low, "high": high}
    return record


def _column_title(compared: Numbers) -> str:
    return str(compared["by"]).replace("_", " ")


def _comparison_table(compared: Numbers, noun: str, *, is_check: bool) -> DisplayTable:
    rows = [
        [
            group["group"],
            *(f"{group[name]:,}" for name in ("images", "found")),
            percent(group["rate"]),
            percent_interval((group["low"], group["high"])),
            percent(group["share_of_images"]),
            percent(group["share_of_found"] or 0),
        ]
        for group in compared["groups"]
    ]
    notes = []
    if gap := compared.get("difference"):
        bounds = percent_interval((gap["low"], gap["high"]))
        notes.append(f"'{gap['of']}' minus '{gap['less']}': {percent(gap['rate'])} ({bounds}).")
    if compared["p"] is not None:
        notes.append(
            f"By the jackknife, {p_phrase(compared['p'])}; with Holm's correction over the "
            f"columns, {p_phrase(compared['p_holm'])}."
        )
    if len(rows) > MAX_ROWS_SHOWN:
        notes.append(f"The table 'rates' has all {len(rows):,} rows.")
    headings = [
        "Group",
        f"{noun.title()}s",
        "Found",
        "Rate",
        "95% CI",
        "Share of all",
        "Share of found",
    ]
    return DisplayTable(
        headings, rows[:MAX_ROWS_SHOWN], f"By {_column_title(compared)}", " ".join(notes), is_check
    )


def _plot_rates(groups: list[Numbers], overall: Numbers) -> Figure:
    figure, axes = figures.new_plot(6, 1.12 + 0.22 * len(groups))
    named = {"All": overall} | {f"{_column_title(one)}: {one['group']}": one for one in groups}
    points: dict[str, elements.Point] = {
        name: (one["rate"], (one["low"], one["high"])) for name, one in named.items()
    }
    elements.plot_dots(axes, list(points), {"Rate": points}, [figures.BLUE])
    axes.axvline(overall["rate"], color=figures.GREY, linewidth=0.8)
    axes.set(xlim=(0, 1.02), xlabel="Detection rate, with 95% CI", ylabel="Group")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure
