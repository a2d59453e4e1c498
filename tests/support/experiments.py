"""Builders for experiments: an open study, and participants who act through the real verbs."""

import io
import random
from datetime import timedelta

import pillow_heif
from django.utils import timezone
from PIL import Image, ImageDraw

from crowd.models import Person
from crowd.participants import flow
from crowd.questions import attention_checks
from crowd.studies import lifecycle
from crowd.studies.designs import NextPage
from experiments import questions, responses
from experiments.models import Participant
from experiments.responses import FIELD_PREFIX
from experiments.uploads import store
from foundation.documents import merge
from foundation.tables import catalog
from tests.support.whole import checked_records

pillow_heif.register_heif_opener()  # So that `picture` can write HEIC.


def make_experiment(design="image-search", name="trial", *, draft=False, **settings):
    """Settings are the document's, such as `experiment={"stimuli_per_person": 3}`."""
    document = {"design": design, "seed": 1}
    merge(document, settings)
    study = lifecycle.create(name, document)
    if not draft:
        lifecycle.open_study(study)
    return study


def picture(number=0, size=(96, 96), format="JPEG", **options):
    """A pattern of its own for each number, the same at any size."""
    chance = random.Random(number)
    image = Image.new("RGB", size, "white")
    for _ in range(20):
        x, y = chance.uniform(-0.2, 0.9) * size[0], chance.uniform(-0.2, 0.9) * size[1]
        colour = tuple(chance.choices(range(256), k=3))
        ImageDraw.Draw(image).rectangle((x, y, x + size[0] / 3, y + size[1] / 3), colour)
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


class Volunteer:
    """Someone who has arrived, consented and started, and so is randomised if there was room."""

    def __init__(self, study, recruiter_id="", *, demographics=None, simulated=False):
        person = flow.arrive(study, recruiter_id=recruiter_id, simulated=simulated)
        self.pk = person.pk
        flow.consent(person)
        flow.save_demographics(person, demographics or {})
        flow.start(person)
        self.first_step = self.step

    @property
    def person(self):
        return Person.objects.select_related("study", "participant").get(pk=self.pk)

    @property
    def step(self):
        return responses.next_step(self.person)

    @property
    def participant(self):
        return self.person.participant

    @property
    def arm(self):
        return self.participant.arm

    @property
    def current_step(self):
        return responses.get_current_step(self.person)

    @property
    def path(self):
        return self.person.get_absolute_url()

    def upload(self, content, key="image"):
        person = self.person
        file = io.BytesIO(content)
        return store.receive(person, person.participant.position, key, file, "picker")

    def answer(self, **given):
        """Answer the step before them. What is not given gets its first allowed value."""
        person = self.person
        current = responses.get_current_step(person)
        position, form = current.participant.position, {}
        for question in current.scheduled.step.questions:
            if isinstance(question, questions.ImageQuestion):
                content = given.get(question.key) or picture(self.pk * 1000 + position)
                store.receive(person, position, question.key, io.BytesIO(content), "picker")
            else:
                form[FIELD_PREFIX + question.key] = str(given.get(question.key, _first(question)))
        responses.record_presence(person)
        responses.submit(person.token, position, form)
        return self

    def check(self, *, passes=True):
        person = self.person
        index = attention_checks.next_index(person)
        check = person.study.document.attention.checks[index]
        wrong = next(value for value in check.values if value not in check.passing)
        flow.answer_check(person, index, check.correct if passes else wrong)

    def work(self, answers=None):
        """Carry on to the end. `answers(arm, stimulus)` gives a trial's answers by key."""
        while not (person := self.person).finished_at:
            step = responses.next_step(person)
            if step == NextPage.CHECK:
                self.check()
            elif step == NextPage.DONE:
                flow.finish(person)
            else:
                current = responses.get_current_step(person)
                given = answers(current.arm.name, current.wording().stimulus) if answers else {}
                self.answer(**given)
        return self


def fall_silent(volunteer):
    past = timezone.now() - timedelta(seconds=1)
    Participant.objects.filter(pk=volunteer.pk).update(active_until=past)


def _first(question):
    if isinstance(question, questions.AttentionQuestion):
        return question.correct
    if isinstance(question, questions.NumberQuestion):
        return question.limits["min"]
    return question.options[0].value if hasattr(question, "options") else "some words"


def rows(study, table):
    return checked_records(catalog.get_table(study, table))
