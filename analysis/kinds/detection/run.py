"""Does the cropper find some people's faces more often than others'?"""

from functools import partial

import numpy as np
import pandas as pd

from analysis.datasets import breakdowns, levels, parsers
from analysis.datasets.dataset import Dataset
from analysis.kinds.detection import PERCEIVED, DetectionOptions, plots
from analysis.results import (
    MAX_ROWS_SHOWN,
    DisplayTable,
    FigureSpec,
    Numbers,
    Result,
    TooLittleData,
    p_phrase,
    percent,
    percent_interval,
)
from analysis.stats import classification, shares
from analysis.stats.contrasts import ALPHA
from foundation.options.messages import mention
from foundation.tables import values
from foundation.wording import count

NOTHING = (
    "No image is there to count. Analyse a cropped collection, or a study of missed faces in "
    "which coders have counted the faces in whole images."
)
UNSEEN = (
    "Nobody has said which images show a face, so these are detection rates only if all do, as in "
    "a labelled set of faces. For search results, run a study of missed faces."
)
MAX_ROWS_DRAWN = 45


def run(data: Dataset, options: DetectionOptions) -> Result:
    if data.frame.empty:
        raise TooLittleData(NOTHING)
    rows = _outcomes(data)
    images = rows.drop_duplicates("image")
    overall = _rate(int(images["found"].sum()), len(images))
    attributes = breakdowns.read_breakdowns(data, options.by, [*PERCEIVED, "gender", "sex"])
    compared = [_compared(name, rows.assign(group=groups.array)) for name, groups in attributes]
    compared = [one for one in compared if one["groups"]]
    tested = [one for one in compared if one["p"] is not None]
    for one, p in zip(tested, shares.holm([one["p"] for one in tested]), strict=True):
        one["p_holm"] = p

    coded = bool(data.column("seen"))
    result = Result(_summary(overall, tested, coded))
    result.numbers = {**overall, "attributes": compared}
    result.shown = list(map(_shown, compared))
    result.notes = [UNSEEN] * (not coded)
    if coded:
        missed = int((images["seen"] - images["faces"]).clip(lower=0).sum())
        result.numbers |= {"faces_seen": int(images["seen"].sum()), "faces_missed": missed}
        result.notes.append(
            f"It missed at least {missed:,} of the {count(int(images['seen'].sum()), 'face')} that "
            "people saw. Only counts are compared, so a false detection can hide a miss."
        )
    if not compared:
        result.notes.append(
            f"None of the usual columns divides the images. Name one with {mention('by')}."
        )
        return result
    records = [{"by": one["by"], **group} for one in compared for group in one["groups"]]
    result.tables["rates"] = pd.DataFrame(records)
    result.figures["rates"] = FigureSpec(
        "The detection rate of each group, with exact 95% CIs. The line is that of all.",
        partial(plots.rates, records[:MAX_ROWS_DRAWN], overall["rate"]),
    )
    return result


def _read_face_counts(data: Dataset, column: str) -> np.ndarray:
    """The column holds counts, or else yes and no."""

    def parse(text: str) -> int:
        is_count = values.looks_like_number(text)
        return parsers.parse_count(text) if is_count else values.yes_or_no(text)

    return data.parse(column, parse, parsers.check_count).to_numpy(float)


def _outcomes(data: Dataset) -> pd.DataFrame:
    """Drop the rows that lack a count, and say for each other whether its faces were found."""
    detected, seen = data.require("faces"), data.column("seen")
    data.drop(np.isnan(_read_face_counts(data, detected)), "the image is not cropped yet")
    if seen:
        counts = _read_face_counts(data, seen)
        data.drop_each(
            {
                "people have not counted its faces": np.isnan(counts),
                "people saw no face": counts == 0,
            }
        )
    if data.frame.empty:
        raise TooLittleData(NOTHING)
    images = levels.ids_by_role(data, "image")
    rows = pd.DataFrame({"faces": _read_face_counts(data, detected)})
    rows["seen"] = _read_face_counts(data, seen) if seen else 1
    rows["image"] = np.arange(len(rows)) if images is None else images.to_numpy()
    return rows.assign(found=rows["faces"] >= rows["seen"])


def _rate(found: int, images: int) -> Numbers:
    low, high = shares.exact_interval(found, images)
    return {"images": images, "found": found, "rate": found / images, "low": low, "high": high}


def _compared(name: str, rows: pd.DataFrame) -> Numbers:
    rows = rows.dropna(subset="group").drop_duplicates(["image", "group"])
    counts = rows.groupby("group", observed=True)["found"].agg(["sum", "size"])
    all_found = int(counts["sum"].sum())
    own = [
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
    record: Numbers = {"by": name, "groups": own, "test": test, "p": p}
    record["images_tested"] = int(totals.sum())
    if len(hits) == 2:
        gap, (low, high) = shares.difference(hits.tolist(), totals.tolist())
        first, second = map(str, hits.index)
        record["difference"] = {"of": first, "less": second, "rate": gap, "low": low, "high": high}
    return record


def _summary(overall: Numbers, tested: list[Numbers], coded: bool) -> str:
    what = "as many faces as people saw" if coded else "a face"
    opening = (
        f"The detector found {what} in {percent(overall['rate'])} of "
        f"{count(overall['images'], 'image')}"
    )
    if not tested:
        return f"{opening}."
    if clear := [_words(one) for one in tested if one["p_holm"] < ALPHA]:
        return f"{opening}; the rate clearly differs by {' and by '.join(clear)}."
    return f"{opening}; no clear difference shows by {' or '.join(map(_words, tested))}."


def _words(compared: Numbers) -> str:
    return str(compared["by"]).replace("_", " ")


def _shown(compared: Numbers) -> DisplayTable:
    rows = [
        [
            one["group"],
            *(f"{one[name]:,}" for name in ("images", "found")),
            percent(one["rate"]),
            percent_interval((one["low"], one["high"])),
            percent(one["share_of_images"]),
            percent(one["share_of_found"] or 0),
        ]
        for one in compared["groups"]
    ]
    notes = []
    if gap := compared.get("difference"):
        bounds = percent_interval((gap["low"], gap["high"]))
        notes.append(f"'{gap['of']}' less '{gap['less']}': {percent(gap['rate'])} ({bounds}).")
    if compared["test"]:
        notes.append(
            f"By {compared['test']} on the {count(compared['images_tested'], 'image')} that are in "
            f"one group, {p_phrase(compared['p'])}; with Holm's correction over the attributes, "
            f"{p_phrase(compared['p_holm'])}."
        )
    if len(rows) > MAX_ROWS_SHOWN:
        notes.append(f"The table 'rates' has all {len(rows):,} rows.")
    headings = ["Group", "Images", "Found", "Rate", "95% CI", "Of all", "Of those found"]
    return DisplayTable(headings, rows[:MAX_ROWS_SHOWN], f"By {_words(compared)}", " ".join(notes))
