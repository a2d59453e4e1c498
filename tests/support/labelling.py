"""Cheap builders for labelling: faces without a detector, an open study, coders who answer."""

import hashlib
import io
import itertools

from django.db.models import F
from PIL import Image as Pixels

from annotation.assignment import tasks
from annotation.models import Item, Label
from corpus.models import Collection, Face, Image, ImageOccurrence
from crowd.participants import flow
from crowd.studies import lifecycle
from crowd.studies.designs import NextPage
from foundation import documents
from foundation.accounts import researchers
from foundation.files import storage
from foundation.tables import catalog
from tests.support.whole import checked_records

WOMAN = {"has_face": "yes", "drawing": "no", "gender": "female", "age_bin": "4"}
MAN = {**WOMAN, "gender": "male", "age_bin": "5"}
NON_BINARY = {**WOMAN, "gender": "non-binary"}
NO_FACE = {"has_face": "no"}
NO_CHECK = {"checks": []}
"""As a study's `attention`: everyone has passed from the start."""

_requests = itertools.count()


def make_collection(faces=6, name="photos", *, categories=("nurse", "pilot"), files=False):
    """Add images of one face each. With `files`, each is stored, as a square of one colour."""
    collection, _ = Collection.objects.get_or_create(
        name=name, defaults={"project": researchers.default_project(), "detector": "none"}
    )
    numbers = range(collection.image_count, collection.image_count + faces)
    size = {"format": "JPEG", "width": 96, "height": 96, "face_count": 1}
    images = Image.objects.bulk_create(
        Image(collection=collection, sha256=_sha256(f"{name}:{n}"), **size) for n in numbers
    )
    ImageOccurrence.objects.bulk_create(
        ImageOccurrence(image=image, source=name, file=f"{category}/{n}.jpg", category=category)
        for n, image, category in zip(numbers, images, itertools.cycle(categories))
    )
    box = {"number": 0, "x": 8, "y": 8, "w": 80, "h": 80, "score": 0.9}
    Face.objects.bulk_create(
        Face(collection=collection, image=image, crop=_crop_name(image), **box) for image in images
    )
    counts = ("image_count", "cropped_count", "face_count")
    Collection.objects.filter(pk=collection.pk).update(**{n: F(n) + faces for n in counts})
    for image in images if files else ():
        content = io.BytesIO()
        Pixels.new("RGB", (96, 96), f"#{image.sha256[:6]}").save(content, "JPEG")
        storage.put(image.stored_name, content.getvalue())
        storage.put(_crop_name(image), content.getvalue())
    collection.refresh_from_db()
    return collection


def _sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def _crop_name(image):
    return f"crops/{image.sha256[:2]}/{image.sha256}-8-8-80-80.jpg"


def make_study(faces=6, name="faces", *, collection=None, files=False, draft=False, **settings):
    """An open study, whose check comes after the first face.

    Settings are the document's, such as `labelling={"quota": 5}` or `pilot=True`.
    """
    collection = collection or make_collection(faces, f"{name}-photos", files=files)
    document = {
        "design": "face-labelling",
        "seed": 1,
        "labelling": {"collection": collection.name},
        "attention": {"earliest": 1, "latest": 1},
    }
    documents.merge(document, settings)
    study = lifecycle.create(name, document)
    if not draft:
        lifecycle.open_study(study)
    return study


class Coder:
    """Someone who has arrived, consented and started, and acts through the real verbs."""

    def __init__(self, study, recruiter_id="", *, demographics=None, simulated=False):
        self.person = flow.arrive(study, recruiter_id=recruiter_id, simulated=simulated)
        flow.consent(self.person)
        flow.save_demographics(self.person, demographics or {})
        flow.start(self.person)
        self.reload()

    def reload(self):
        self.person.refresh_from_db()
        self.desk = tasks.resume(self.person)
        return self.desk

    @property
    def face(self):
        """The id of the face on their screen."""
        return Label.objects.values_list("item__face", flat=True).get(pk=self.desk.tasks[0])

    def send(self, task=None, **content):
        """Act on a task, by default the one on their screen, and return its id."""
        task = task or self.desk.tasks[0]
        submission = tasks.Submission(**{"task": task, "request": str(next(_requests)), **content})
        self.desk = tasks.submit(self.person.token, submission)
        return task

    def answer(self, answers=WOMAN, task=None):
        return self.send(task, answers=answers, milliseconds=1500)

    def skip(self, task=None):
        return self.send(task, action="skip")

    def report(self, reason="", task=None):
        return self.send(task, action="report", reason=reason)

    def check(self, *, passes=True):
        index = self.person.check_answers.count()
        check = self.person.study.document.attention.checks[index]
        wrong = next(value for value in check.values if value not in check.passing)
        flow.answer_check(self.person, index, check.correct if passes else wrong)
        self.reload()

    def work(self, answers=WOMAN, *, passes=True):
        """Carry on to the end. `answers` may be a function of the face's id."""
        while self.desk.step in (NextPage.WORK, NextPage.CHECK):
            if self.desk.step == NextPage.CHECK:
                self.check(passes=passes)
            else:
                self.answer(answers(self.face) if callable(answers) else answers)
        flow.finish(self.person)
        return self


def labelled_study(faces=6, name="faces", *, answers=None, **options):
    """A study whose faces are all resolved: by default as younger women and older men in turn."""
    study = make_study(faces, name, **options)
    while (coder := Coder(study)).desk.step == NextPage.WORK:
        coder.work(answers or _made_up)
    coder.person.delete()
    return study


def _made_up(face):
    female = face % 2
    return {**(WOMAN if female else MAN), "age_bin": str(5 - female + face // 2 % 2)}


def statuses(coder):
    """Of a coder's answers, skips and reports, oldest task first."""
    labels = Label.objects.filter(coder=coder.person.pk, revision__gt=0).order_by("pk")
    return list(labels.values_list("status", flat=True))


def faces_in_hand(coder):
    return [Label.objects.get(pk=task).item.face_id for task in coder.desk.tasks]


def face_states(study):
    return list(Item.objects.filter(pool=study.pk).order_by("face").values_list("state", flat=True))


def rows_of(study, table, **options):
    return checked_records(catalog.get_table(study, table, **options))
