"""From a list of queries to both reports, with a local search server and real detectors.

The machine coder is a stand-in that gives the recorded genders.
"""

import csv
import json
from statistics import fmean
from types import SimpleNamespace

import pytest
from PIL import Image

from annotation.machine import labeller
from corpus import collections
from corpus.bodies import person_detection
from corpus.cropping import crop_jobs
from corpus.models import Face
from foundation.tables import catalog
from tests.support import web
from tests.support.detectors import needs_detector
from tests.support.hub import model
from tests.support.images import card, crop_here, encoded
from tests.support.labelling import MAN, WOMAN, labelled_study
from tests.support.machine import rows_of
from tests.support.reference import shared


def portraits(site, gender, keep):
    """Three of them, each cut to the top `keep` of its height."""
    folder = shared("data/photos/portraits")
    with (folder / "people.csv").open(newline="") as file:
        names = [row["file"] for row in csv.DictReader(file) if row["gender"] == gender]
    for name in names[:3]:
        with Image.open(folder / name) as photo:
            top = photo.crop((0, 0, photo.width, int(photo.height * keep)))
        yield site.put(name, encoded(top, "JPEG", quality=95))


@needs_detector
def test_from_a_list_of_queries_to_representation_and_faceism(
    transactional_db, command, settings, tmp_path, monkeypatch
):
    model(person_detection.MODEL)
    (tmp_path / "words.txt").write_text("nurse\npilot\n")
    with web.serving(settings) as site:
        # The men are shown with less of their bodies, so their index must come out higher.
        women, men = list(portraits(site, "F", 1)), list(portraits(site, "M", 0.8))
        faceless = site.put("card.png", encoded(card(200, 200)))
        site.results["nurse"] = [*women, *men[:2], women[0], faceless]
        site.results["pilot"] = [*men, *women[:2], site.url("gone.jpg")]
        site.results["pilot", "bing"] = [*men, *women[1:]]
        command("categories", "add", "jobs", tmp_path / "words.txt", "--reviewed")
        command("search", "plan", "jobs", "first", "--engines", "google,bing", "--pause", 0)
        command("search", "run", "jobs", "first")
    crop_jobs.assign_detector(jobs := collections.find("jobs"))
    crop_here(jobs)
    command("machine", "persons", "jobs")
    hers = set(Face.objects.filter(image__occurrences__file__in=women).values_list("pk", flat=True))
    judged = [(0.9 if face.pk in hers else 0.1, 40.0) for face in jobs.faces.order_by("pk")]
    coder = SimpleNamespace(judge=lambda crops: judged)
    monkeypatch.setattr(labeller.LABELS, "load", lambda device: coder)
    command("machine", "label", "jobs")

    def analysed(kind, name):
        return json.loads(command("analyze", kind, name, "--json"))

    shown = analysed("representation", "jobs")
    shares = {(one["engine"], one["query"]): one["mean"] for one in shown["shares"]}
    engines, expected = ("google", "bing"), {"nurse": 3 / 5, "pilot": 2 / 5}
    assert shares == pytest.approx({(e, q): s for e in engines for q, s in expected.items()})
    assert (shown["n"], shown["distinct_images"], shown["machine_labelled"]) == (20, 6, True)
    assert shown["dropped"] == {"no face was found in the image": 2}
    assert any(note.startswith("1 file could not be added") for note in shown["notes"])

    heights = {row["file"]: row["h"] for row in rows_of(catalog.get_table(jobs, "persons"))}
    index = {
        r["file"]: r["h"] / heights[r["file"]] for r in rows_of(catalog.get_table(jobs, "faces"))
    }
    measured = analysed("faceism", "jobs")
    gaps = {
        (one["engine"], one["query"]): one["estimate"] for one in measured["as_published"]["gender"]
    }
    gap = fmean(map(index.get, women[1:])) - fmean(map(index.get, men))
    assert gaps["bing", "pilot"] == pytest.approx(gap)
    assert measured["overall_gap"]["estimate"] < -0.05

    # Simulated coders give the recorded genders: the same results, and no longer a machine's.
    labelled_study(collection=jobs, answers=lambda face: WOMAN if face in hers else MAN)
    coded = analysed("faceism", "faces")
    assert coded["overall_gap"]["estimate"] == pytest.approx(measured["overall_gap"]["estimate"])
    assert "machine_labelled" not in coded
    assert [tag["f_score"] for tag in analysed("machine-coder", "faces")["tags"]] == [1, 1]
