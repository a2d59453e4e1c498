"""Hold what the site exports against what people were told is saved. Each yields differences."""

import io
import zipfile
from collections import Counter, defaultdict

from PIL import Image, ImageChops, ImageStat

PLACES = 3
PLACED = {"counted", "pending", "outvoted"}
KEYS = ("has_face", "drawing", "gender", "age_bin")


def labelling(researcher, study, diaries):
    named = yield from _people(researcher, study, "coder", diaries)
    told = Counter(
        (named.get(diary.recruiter_id), picture, *(answers.get(key, "") for key in KEYS))
        for diary in diaries
        for picture, answers in diary.labels
    )
    labels = researcher.table(f"studies/{study}", "labels")
    revisions = researcher.table(f"studies/{study}", "revisions")
    for name, rows in (("label", labels), ("revision", revisions)):
        exported = Counter(
            (row["coder"], researcher.crop_hash(row["face"]), *map(row.get, KEYS)) for row in rows
        )
        yield from _differences(f"{study}: {name}", told, exported)
    placed = Counter(row["face"] for row in labels if row["status"] in PLACED)
    yield from (f"{study}: face {face} has {n} labels" for face, n in placed.items() if n > PLACES)
    # The progress page shows a running total, which a fault could leave behind.
    full = Counter(row["face"] for row in labels if row["status"] == "counted")
    resolved = {face for face, number in full.items() if number == PLACES}
    consensus = researcher.table(f"studies/{study}", "consensus")
    if resolved != {row["face"] for row in consensus if row["status"] == "resolved"}:
        yield f"{study}: the resolved faces are not those with {PLACES} counted labels"
    done = researcher.ask("GET", f"studies/{study}/progress/").json()["done"]
    if done != (ended := sum(row["status"] != "open" for row in consensus)):
        yield f"{study}: progress counts {done} faces, and the export {ended}"


def experiment(researcher, study, diaries):
    named = yield from _people(researcher, study, "participant", diaries)
    steps, trials, uploads = (
        researcher.table(f"studies/{study}", name) for name in ("steps", "trials", "uploads")
    )
    told = Counter((named.get(one.recruiter_id), at + 1) for one in diaries for at in one.steps)
    exported = Counter((row["participant"], int(row["position"])) for row in steps)
    yield from _differences("step", told, exported)
    trial_at = {(row["participant"], int(row["position"])): row["trial"] for row in steps}
    answered = {(row["participant"], row["trial"]): row for row in trials}
    given = defaultdict(list)
    for row in sorted(uploads, key=lambda row: int(row["trial"])):
        given[row["participant"]].append(row)
    archive = zipfile.ZipFile(
        io.BytesIO(researcher.ask("GET", f"studies/{study}/images.zip").content)
    )
    images = {name.rpartition("/")[2]: name for name in archive.namelist()}
    for diary in diaries:
        who = named.get(diary.recruiter_id)
        for position, answers in diary.steps.items():
            row = answered.get((who, trial_at.get((who, position + 1))), {})
            if any(row.get(key) != answer for key, answer in answers.items()):
                yield f"{who} answered {answers}, and the export has {row}"
        if len(given[who]) != len(diary.uploads):
            yield f"{who} gave {len(diary.uploads)} images, and the export has {len(given[who])}"
        for row, sent in zip(given[who], diary.uploads, strict=False):
            if row["file"] not in images or not _alike(archive.read(images[row["file"]]), sent):
                yield f"{row['file']} is not the image that was sent"
            if row["replaced"] != "0":
                yield f"{row['file']} is counted as replaced"


def collection(researcher, name, files):
    """Jobs add each image and crop its one face. A job that ran twice must leave no trace."""
    found = Counter(row["file"] for row in researcher.table(f"collections/{name}", "faces"))
    for file in researcher.unsure - set(files):  # Sent but never acknowledged: either is right.
        found -= Counter([file])
    yield from _differences(f"{name}: face of", Counter(files), found)


def _people(researcher, study, noun, diaries):
    """Returns their pseudonyms, by the id in their link."""
    rows = researcher.table(f"studies/{study}", f"{noun}s", "?recruiter_ids=true")
    told = Counter((one.recruiter_id, one.code) for one in diaries if one.code)
    coded = (row for row in rows if row["completion_code"])
    exported = Counter((row["recruiter_id"], row["completion_code"]) for row in coded)
    yield from _differences(f"{study}: completion code", told, exported)
    named = {row["recruiter_id"]: row[noun] for row in rows}
    if len(named) != len(rows):
        yield f"{study}: someone has two records"
    return named


def _differences(what, told, exported):
    yield from (f"{what} lost: {one}" for one in (told - exported).elements())
    yield from (f"{what} extra: {one}" for one in (exported - told).elements())


def _alike(*jpegs):
    """The server encodes an upload afresh."""
    first, second = (Image.open(io.BytesIO(one)).convert("RGB").resize((16, 16)) for one in jpegs)
    return max(ImageStat.Stat(ImageChops.difference(first, second)).mean) < 4
