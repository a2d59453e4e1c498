import re
from collections import Counter

from tests.support.detectors import needs_detector
from tests.support.reference import shared


@needs_detector
def test_sixty_simulated_people_resolve_the_portraits(installation):
    installation.run("images", "add", "portraits", shared("data/photos/portraits"))
    installation.run("images", "crop", "portraits")
    design = ("--design", "face-labelling", "--collection", "portraits", "--pilot")
    installation.run("study", "create", "pilot", *design)

    crowd = ("--people", 60, "--concurrency", 32, "--patience", 900, "--seed", 1)
    printed = installation.run("simulate", "pilot", *crowd)

    labels = installation.export("pilot", "labels")
    counted = [(row["face"], row["coder"]) for row in labels if row["status"] == "counted"]
    labels_a_face = Counter(face for face, _ in counted)
    resolved = list(labels_a_face.values()).count(3)
    assert resolved >= 45
    assert f"{resolved} of 48 faces resolved" in printed
    assert max(labels_a_face.values()) == 3 and len(set(counted)) == len(counted)
    assert max(Counter(coder for _, coder in counted).values()) <= 10
    assert re.search(r"\d+ failed the check", printed) and re.search(r"\d+ dropped out", printed)
    assert {(row["simulated"].lower(), row["pilot"].lower()) for row in labels} == {("true",) * 2}
