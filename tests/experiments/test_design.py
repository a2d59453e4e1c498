import pytest

from crowd.participants import exclusions
from crowd.studies.designs import NextPage
from tests.support.experiments import Volunteer, make_experiment

pytestmark = pytest.mark.django_db

STEP = {"key": "rate", "questions": [{"key": "answer", "type": "text", "prompt": "{stimulus}?"}]}


def rating_study(randomisation, seed):
    arms = [{"name": name, "steps": [{**STEP, "when": "each"}]} for name in ("one", "two")]
    size = {"stimuli": ["a", "b", "c"], "stimuli_per_person": 2, "raters_per_stimulus": 2}
    experiment = {"arms": arms, "randomisation": randomisation, "block_size": 8, **size}
    if randomisation == "refill":
        del experiment["block_size"]
    return make_experiment("job-advert", seed=seed, experiment=experiment)


def fill(study):
    finished = []
    while (volunteer := Volunteer(study)).first_step == NextPage.WORK:
        volunteer.work()
        finished.append(volunteer.person)
    return finished


@pytest.mark.parametrize(("randomisation", "seed"), [("blocks", 1), ("blocks", 2), ("refill", 1)])
def test_the_people_planned_and_still_needed_are_those_that_it_then_takes(randomisation, seed):
    study = rating_study(randomisation, seed)
    planned = study.design.estimate(study).workers
    finished = fill(study)
    assert (len(finished), study.design.workers_left(study, planned)) == (planned, 0)

    for person in [one for one in finished if one.participant.arm == "one"][:2]:
        exclusions.exclude(person, by="researcher", reason="careless")

    left = study.design.workers_left(study, planned - 2)
    assert len(fill(study)) == left > 0
