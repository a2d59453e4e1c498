"""Does the cropper find some people's faces more often than others'?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis import figures
from analysis.datasets import breakdowns, compared_groups, levels, parsers, row_tables
from analysis.datasets.dataset import Dataset
from analysis.figures import elements
from analysis.kinds import comparison_report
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
from analysis.stats import classification, shares
from analysis.stats.contrasts import ALPHA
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
RATE = Measure("rate", "the rate", is_share=True)


def combine_inputs(parts: Sequence[Dataset], options: DetectionOptions) -> Dataset:
    data = row_tables.combine(parts, ["faces", "seen", "image"])
    row_tables.settle_faces(data, ["image"], options.same_faces)
    return data


def run(data: Dataset, options: DetectionOptions) -> Result:
    if data.frame.empty:
        raise TooLittleDataError(NO_DATA)
    rows = _read_outcomes(data)
    images = rows.drop_duplicates("image")
    overall = _rate(int(images["found"].sum()), len(images))
    compared = []
    columns = dict(breakdowns.read_breakdowns(data, options.by, [*PERCEIVED, "gender", "sex"]))
    for name, groups in columns.items():
        if groups.notna().any():
            compared.append(_compare_groups(name, rows.assign(group=groups.array)))
    tested = [test for test in compared if test["p"] is not None]
    for test, p in zip(tested, shares.holm([test["p"] for test in tested]), strict=True):
        test["p_holm"] = p

    outcomes = rows.assign(row=range(len(rows)), unit=rows["image"], hit=rows["found"])
    differences = {
        name: compared_groups.compare_rates(data, name, groups, outcomes)
        for name, groups in columns.items()
        if options.by
    }
    # The opening follows the same test as the sentences after it.
    p_values = {name: found.p for name, found in differences.items()}
    p_values = p_values or {test["by"]: test["p"] for test in tested}

    is_coded = bool(data.column("seen"))
    result = Result(_summary(overall, p_values, is_coded))
    result.numbers = {**overall, "attributes": compared}
    result.shown = list(map(_comparison_table, compared))
    result.notes = [UNCODED_NOTE] * (not is_coded)
    if is_coded:
        missed = int((images["seen"] - images["faces"]).clip(lower=0).sum())
        result.numbers |= {"faces_seen": int(images["seen"].sum()), "faces_missed": missed}
        result.notes.append(
            f"The detector missed at least {missed:,} of the "
            f"{count(int(images['seen'].sum()), 'face')} that people saw. Only counts are "
            "compared, so a false detection can hide a miss."
        )
    for name, found in differences.items():
        comparison_report.add_tests(result, name, [(RATE, found)])
        comparison_report.add_sentences(result, name, [(RATE, found)])
    if not compared:
        result.notes.append(
            f"None of the usual columns divides the images. Name one with {mention('by')}."
        )
        return result
    records = [{"by": test["by"], **group} for test in compared for group in test["groups"]]
    result.tables["rates"] = pd.DataFrame(records)
    result.add_figure(
        "rates",
        "The detection rate of each group, with exact 95% confidence intervals. The line is the "
        "overall rate.",
        _plot_rates,
        records[:MAX_ROWS_DRAWN],
        overall["rate"],
    )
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
    images = levels.ids_by_role(data, "image")
    rows = pd.DataFrame({"faces": _read_face_counts(data, detected)})
    rows["seen"] = _read_face_counts(data, seen) if seen else 1
    rows["image"] = np.arange(len(rows)) if images is None else images.to_numpy()
    return rows.assign(found=rows["faces"] >= rows["seen"])


def _rate(found: int, images: int) -> Numbers:
    low, high = shares.exact_interval(found, images)
    return {"images": images, "found": found, "rate": found / images, "low": low, "high": high}


def _compare_groups(name: str, rows: pd.DataFrame) -> Numbers:
    rows = rows.dropna(subset="group").drop_duplicates(["image", "group"])
    counts = rows.groupby("group", observed=True)["found"].agg(["sum", "size"])
    all_found = int(counts["sum"].sum())
    groups = [
        {
            "group": str(group),
            **_rate(int(found), int(images)),
            "share_of_images": images / len(rows),
            "share_of_found": found / all_found if all_found else None,
        }
        for group, (found, images) in counts.iterrows()
    ]
    # An image that is in several groups would be counted as evidence twice.
    alone = rows[~rows["image"].duplicated(keep=False)].groupby("group", observed=True)["found"]
    hits, totals = alone.sum(), alone.size().to_numpy()
    test, p = classification.rates_differ(hits.to_numpy(), totals) or (None, None)
    record: Numbers = {"by": name, "groups": groups, "test": test, "p": p}
    record["images_tested"] = int(totals.sum())
    if len(hits) == 2:
        gap, (low, high) = shares.difference(hits.tolist(), totals.tolist())
        first, second = map(str, hits.index)
        record["difference"] = {"of": first, "less": second, "rate": gap, "low": low, "high": high}
    return record


def _summary(overall: Numbers, p_values: dict[str, float | None], is_coded: bool) -> str:
    what = "as many faces as people saw" if is_coded else "a face"
    opening = (
        f"The detector found {what} in {percent(overall['rate'])} of "
        f"{count(overall['images'], 'image')}"
    )
    tested = {name.replace("_", " "): p for name, p in p_values.items() if p is not None}
    if not tested:
        return f"{opening}."
    adjusted = zip(tested, shares.holm(list(tested.values())), strict=True)
    if significant := [name for name, p in adjusted if p < ALPHA]:
        return f"{opening}; the rate differs significantly by {' and by '.join(significant)}."
    columns = " or ".join(tested)
    return f"{opening}; there is no significant difference by {columns}."


def _column_title(compared: Numbers) -> str:
    return str(compared["by"]).replace("_", " ")


def _comparison_table(compared: Numbers) -> DisplayTable:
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
    if compared["test"]:
        notes.append(
            f"By {compared['test']} on the {count(compared['images_tested'], 'image')} that are in "
            f"one group, {p_phrase(compared['p'])}; with Holm's correction over the attributes, "
            f"{p_phrase(compared['p_holm'])}."
        )
    if len(rows) > MAX_ROWS_SHOWN:
        notes.append(f"The table 'rates' has all {len(rows):,} rows.")
    headings = ["Group", "Images", "Found", "Rate", "95% CI", "Share of all", "Share of found"]
    return DisplayTable(
        headings, rows[:MAX_ROWS_SHOWN], f"By {_column_title(compared)}", " ".join(notes)
    )


def _plot_rates(groups: list[Numbers], overall: float) -> Figure:
    figure, axes = figures.new_plot(6, 0.9 + 0.22 * len(groups))
    points: dict[str, elements.Point] = {
        f"{group['by'].replace('_', ' ')}: {group['group']}": (
            group["rate"],
            (group["low"], group["high"]),
        )
        for group in groups
    }
    elements.plot_dots(axes, list(points), {"Rate": points}, [figures.BLUE])
    axes.axvline(overall, color=figures.GREY, linewidth=0.8)
    axes.set(xlim=(0, 1.02), xlabel="Detection rate, with 95% CI", ylabel="Group")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure
