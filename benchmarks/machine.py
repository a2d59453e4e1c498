"""The person detector's accuracy, and the machine coder's, through the commands that users run.

python -m benchmarks.machine persons ../shared/data/photos/persons
python -m benchmarks.machine labels ../shared/data/photos/portraits
"""

import argparse
import csv
import time
from pathlib import Path
from typing import Any

from benchmarks import face_scores, support

PORTRAITS_TAKEN = 2015
"""At the latest, so the ages that follow from it are too high for some."""


def timed(action: str, device: str) -> list[dict[str, Any]]:
    from django.core.management import call_command

    from corpus import collections
    from foundation.tables import catalog

    start = time.process_time()
    call_command("machine", action, "photos", "--device", device)
    seconds = time.process_time() - start
    collection = collections.find("photos")
    table = catalog.get_table(collection, "persons" if action == "persons" else "machine-labels")
    print(f"{seconds:.1f} CPU-seconds for {collection.image_count} images, loading included.")
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def persons(folder: Path, device: str) -> None:
    found = face_scores.by_file(timed("persons", device))
    marked, ignored = (face_scores.read_boxes(folder / f"{n}.csv") for n in ("boxes", "ignore"))
    scores = face_scores.score(found, marked, ignored)
    print(
        f"Of {scores.faces} persons at least {face_scores.MIN_HEIGHT} px high, {scores.right} "
        f"were found, with {scores.wrong} wrong boxes: precision {scores.precision:.3f}, "
        f"recall {scores.recall:.3f}. {sum(map(len, marked.values()))} are marked in all."
    )


def labels(folder: Path, device: str) -> None:
    import numpy as np

    from annotation.machine import ages
    from annotation.machine.models import MachineLabel

    with (folder / "people.csv").open(encoding="utf-8", newline="") as file:
        people = {row["file"]: row for row in csv.DictReader(file)}
    rows = [row for row in timed("label", device) if row["faces"] == 1]
    right = sum(row["machine_gender"][0].upper() == people[row["file"]]["gender"] for row in rows)
    print(f"The recorded gender for {right} of the {len(rows)} portraits with one face.")

    raw = dict(MachineLabel.objects.values_list("face", "raw_age"))
    years = np.array([raw[row["face"]] for row in rows])
    female = np.array([row["machine_gender"] == "female" for row in rows])
    true = np.array([PORTRAITS_TAKEN - int(people[row["file"]]["birth_year"]) for row in rows])
    print(
        f"Raw ages: {np.mean(years - true):+.1f} years, r = {np.corrcoef(years, true)[0, 1]:.2f}."
    )
    bins, raw_bins = (np.digitize(one, ages.YEARS[:-1]).astype(float) for one in (true, years))
    by_line, by_mean = ages.cross_validate(years, female, bins, np.arange(len(rows)), 7)
    for name, guessed in {"raw": raw_bins, "calibrated": by_line, "the mean": by_mean}.items():
        errors = guessed - bins
        print(f"In bins, {name}: error {np.abs(errors).mean():.2f}, bias {errors.mean():+.2f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=["persons", "labels"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    with support.scratch_home():
        from django.core.management import call_command

        print(support.machine())
        call_command("images", "add", "photos", str(options.folder))
        call_command("images", "crop", "photos", "--workers", "1")
        {"persons": persons, "labels": labels}[options.model](options.folder, options.device)


if __name__ == "__main__":
    main()
