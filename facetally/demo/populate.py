"""Create the demo's studies, and send its people through them."""

from collections.abc import Callable
from typing import Any

from crowd.models import Study
from crowd.studies import lifecycle
from facetally.demo import portraits, reports, vectors, world
from facetally.demo.people import Crowd
from foundation.accounts import researchers
from foundation.models import Researcher
from foundation.progress import progress_bar

# Each study is left with room for visitors.
CODERS, PARTICIPANTS, RATERS = 52, 48, 30
CONTACT = "This is a demo. Your answers stay on the computer that runs it."
TIMEOUT_SECONDS = 1800
"""A pilot's default timeouts suit simulated people, and are too short for a visitor."""


def fill() -> None:
    """Each report is queued as soon as its data is there, for a job to compute meanwhile."""
    researchers.default_project().members.add(Researcher.objects.create_user(world.ACCOUNT))
    audit = vectors.audit()
    reports.queue(audit.kind.analysis, audit=audit)
    with progress_bar("portraits") as progress:
        drawn = portraits.draw(progress)
    portraits.collect(drawn)
    crowd, occupations = Crowd(drawn), list(world.OCCUPATIONS)

    faces = {"collection": world.COLLECTION, "quota": 20, "hold_seconds": TIMEOUT_SECONDS}
    labelling = _open(world.LABELLING, "face-labelling", "labelling", faces)
    _send("Simulating coders", CODERS, labelling, crowd.label_faces)
    reports.queue_labelling(labelling)

    searches = {"stimuli": occupations[::3], "stimuli_per_person": 4}
    experiment = _open(world.EXPERIMENT, "image-search", "experiment", searches)
    _send("Simulating participants", PARTICIPANTS, experiment, crowd.search_for_images)
    reports.queue("experiment", experiment)

    ratings = {"stimuli": occupations, "stimuli_per_person": 6}
    survey = _open(world.SURVEY, "occupation-status", "experiment", ratings)
    _send("Simulating raters", RATERS, survey, crowd.rate_status)
    reports.queue("status", survey)
    reports.queue("status", survey, ages=labelling)


def _open(name: str, design: str, section: str, settings: dict[str, Any]) -> Study:
    document = {
        "design": design,
        "seed": world.SEED,
        "pilot": True,
        "consent": {"contact": CONTACT},
        section: {**settings, "idle_seconds": TIMEOUT_SECONDS},
    }
    study = lifecycle.create(name, document)
    lifecycle.open_study(study)
    return study


def _send(stage: str, total: int, study: Study, work: Callable[[Study, int], None]) -> None:
    with progress_bar("people") as progress:
        for number in range(1, total + 1):
            work(study, number)
            progress(stage, number, total)
