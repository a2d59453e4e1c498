"""A person at every page that a worker can meet. `main` is run in an installation."""

import json

from django.test import Client
from django.test.utils import setup_test_environment

from annotation.quality import practice
from crowd.participants import exclusions, flow, submissions, visits, withdrawal
from tests.support.experiments import Volunteer, make_experiment
from tests.support.known import HIDDEN, PRACTICE, study_with_known
from tests.support.labelling import WOMAN, Coder, make_study
from tests.support.visitors import PROLIFIC, from_prolific

QUESTIONS = [
    {"key": "image", "type": "image", "prompt": "An image"},
    {"key": "age", "type": "slider", "prompt": "Their age", "min": 0, "max": 100},
    {"key": "years", "type": "number", "prompt": "Years in the job", "min": 0, "max": 60},
    {"key": "gender", "type": "choice", "prompt": "Their gender", "options": ["Female", "Male"]},
    {"key": "why", "type": "text", "prompt": "Why?"},
]


def at_the_door(study, name, *steps):
    person = flow.arrive(study, recruiter_id=name)
    for step in steps:
        step(person)
    return person


def skip_demographics(person):
    flow.save_demographics(person, {})


def shared_pages():
    checks, one = {"checks": ["never-slept"]}, {"labels_per_face": 1}
    study = make_study(attention=checks, labelling={"labels_per_face": 9}, files=True, **PROLIFIC)
    last, full = (make_study(1, name, labelling=one, **PROLIFIC) for name in ("last", "full"))
    flow.arrive(study, recruiter_id="finished", submission_id="first")
    names = ("finished", "work", "check", "ended", "returned", "withdrawn")
    cast = {name: Coder(study, name) for name in names}
    cast["finished"].work()
    cast["check"].answer()
    exclusions.exclude(cast["ended"].person, by="someone", reason="idle")
    submissions.mark_returned(cast["returned"].person, timed_out=False)
    withdrawal.withdraw(cast["withdrawn"].work().person)
    Coder(anyone := make_study(1, "open"), "begun")
    Coder(last, "holder")
    Coder(full, "first").work()
    persons = {name: coder.person for name, coder in cast.items()} | {
        "consent": at_the_door(study, "a"),
        "declined": at_the_door(study, "b", flow.decline),
        "demographics": at_the_door(study, "c", flow.consent),
        "instructions": at_the_door(study, "d", flow.consent, skip_demographics),
        "wait": at_the_door(last, "e"),
        "no_work": at_the_door(full, "f"),
    }
    return {name: person.get_absolute_url() for name, person in persons.items()} | {
        "withdraw": persons["finished"].get_absolute_url() + "withdraw/",
        "not_open": make_study(1, "shut", draft=True, **PROLIFIC).arrival_path,
        "refused": study.arrival_path,
        "already_used": anyone.arrival_path + "?id=begun",
        "elsewhere": visits.create_address(persons["finished"]),
        "withdraw: from a visit": visits.create_address(persons["work"]) + "withdraw/",
        "taken_part": study.arrival_path + from_prolific("finished", "second"),
    }


def pages_of_the_designs():
    person = Coder(study_with_known(2, "known", rows=HIDDEN + PRACTICE, files=True)).person
    practice.store_answer(person, practice.remaining_faces(person)[0], "answer", WOMAN)
    arms = [{"name": "only", "steps": [{"key": "all", "questions": QUESTIONS}]}]
    trial = make_experiment(experiment={"stimuli_per_person": 1, "arms": arms})
    reader = at_the_door(trial, "reader", flow.consent, skip_demographics)
    return {
        "work: practice": person.get_absolute_url(),
        "work: feedback": person.get_absolute_url() + "practice/0/",
        "instructions: experiment": reader.get_absolute_url(),
        "work: experiment": Volunteer(trial).path,
    }


def main():
    """Each page's name starts with its `data-page`. Also the templates that they are made of."""
    paths = shared_pages() | pages_of_the_designs()
    make_study(1, "lab", draft=True, recruiting={"recruiter": "links"})
    setup_test_environment()
    used = {one.name for path in paths.values() for one in Client().get(path).templates}
    print(json.dumps({"paths": paths, "templates": sorted(used)}))
