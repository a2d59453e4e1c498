"""Simulated coders. Their answers are random, and say nothing about the people pictured."""

import hashlib
import json
import random
import re
from typing import NamedTuple, cast

from annotation.scheme import AGE, DRAWING, GENDER, HAS_FACE, LabellingDocument, Scheme
from crowd.studies.designs import NextPage
from facetally.simulation.visit import Visit, attribute
from foundation.vocabulary import NON_BINARY

PLANTED_GAP = 0.8
"""Women's simulated ages are this many bins below men's."""
OTHER_GENDER, NON_BINARY_RATE, NO_FACE_RATE = 0.03, 0.02, 0.01
DESK = re.compile(r'<script id="desk" type="application/json">(.*?)</script>')


class Likeness(NamedTuple):
    """What a simulated face looks like, before any coder's error."""

    female: bool
    age: float
    """In bins, counted from 1."""


def label_faces(visit: Visit, html: str) -> bool:
    scheme = cast(LabellingDocument, visit.document).labelling
    if address := attribute(html, "data-practice"):
        _practise(visit, scheme, address)
        return True
    desk = json.loads(DESK.findall(html)[0])
    while desk["step"] == NextPage.WORK:
        if visit.leaves and visit.random.random() < 3 / scheme.quota:
            return False
        task = desk["tasks"][0]
        crop = visit.send("GET", f"{visit.path}faces/{task}.jpg")
        submission = {"task": task, "request": f"{visit.random.getrandbits(64):x}"}
        if crop.status_code == 200:
            submission["answers"] = simulate_answers(scheme, crop.content, visit.random)
            visit.work_done += 1
        else:
            submission["action"] = "skip"
        desk = visit.expect("POST", f"{visit.path}answers", json=submission).json()
    # Someone who meant to leave, and ran out of faces first, leaves now.
    return not visit.leaves or (desk["step"] == NextPage.CHECK and visit.random.random() < 0.5)


def _practise(visit: Visit, scheme: Scheme, address: str) -> None:
    crop = visit.send("GET", f"{address.rstrip('/')}.jpg")
    form = {"_action": "skip"}
    if crop.status_code == 200:
        form = simulate_answers(scheme, crop.content, visit.random)
    visit.expect("POST", address, data=form)


def simulate_answers(scheme: Scheme, crop: bytes, noise: random.Random) -> dict[str, str]:
    """Every coder draws the same 'truth' from the crop's bytes, and adds errors of their own."""
    truth = random.Random(hashlib.sha256(crop).digest())
    female = truth.random() < 0.5
    bins = len(age.values) if (age := scheme.question(AGE)) else 0
    likeness = Likeness(female, truth.gauss(bins * 0.68 - PLANTED_GAP * female, 0.8))
    others = {question.key: truth.choice(question.values) for question in scheme.questions}
    answers = perceive(scheme, likeness, noise)
    return answers if answers.get(HAS_FACE) == "no" else others | answers


def perceive(
    scheme: Scheme, likeness: Likeness, noise: random.Random, drawing: bool = False
) -> dict[str, str]:
    """One coder's answers to those of the usual four questions that the scheme asks."""
    if scheme.question(HAS_FACE) and noise.random() < NO_FACE_RATE:
        return {HAS_FACE: "no"}
    answers = {HAS_FACE: "yes", DRAWING: "yes" if drawing else "no"}
    if gender := scheme.question(GENDER):
        answers[GENDER] = "female" if likeness.female != (noise.random() < OTHER_GENDER) else "male"
        if NON_BINARY in gender.values and noise.random() < NON_BINARY_RATE:
            answers[GENDER] = NON_BINARY
    if age := scheme.question(AGE):
        answers[AGE] = str(min(len(age.values), max(1, round(noise.gauss(likeness.age, 0.4)))))
    return {key: answer for key, answer in answers.items() if scheme.question(key)}
