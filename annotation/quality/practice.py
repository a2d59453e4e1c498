"""Practice faces: before the real work, with feedback, and in no result."""

from collections.abc import Mapping
from typing import NamedTuple

from django.db.models import QuerySet

from annotation import image_reports
from annotation.models import Bar, Coder, KnownFace, PracticeAnswer
from annotation.scheme import AGE, GENDER, Scheme, scheme_of
from corpus.moderation import visibility
from crowd.models import Person
from crowd.participants import flow
from foundation.db.transactions import writing


class Feedback(NamedTuple):
    prompt: str
    given: str
    known: str
    verdict: str


def visible_faces(person: Person) -> QuerySet[KnownFace]:
    return (
        KnownFace.objects.filter(study=person.study_id, practice=True)
        .filter(visibility.shown_faces("item__face__"))
        .exclude(item__face__in=Bar.objects.filter(person=person).values("face"))
        .exclude(item__face__in=image_reports.reports_by(person).values("face"))
        .select_related("item__face")
        .order_by("rank")
    )


def remaining_faces(person: Person) -> list[KnownFace]:
    """Empty once the real work has begun, so that a restored picture does not interrupt it."""
    if not Coder.objects.filter(pk=person.pk, answered=0, skipped=0).exists():
        return []
    return list(visible_faces(person).exclude(practiceanswer__coder=person.pk))


def store_answer(person: Person, known: KnownFace, action: str, given: Mapping[str, str]) -> None:
    """Each face can be answered once, so a form sent twice is ignored."""
    with writing():
        person.refresh_from_db()
        if not flow.is_at_work(person) or known not in remaining_faces(person):
            return
        scheme, given = scheme_of(person.study), dict(given)
        reason = given.pop("_reason", "")
        answers = None if action in ("skip", "report") else scheme.check_answers(given)
        PracticeAnswer.objects.create(coder_id=person.pk, known=known, answers=answers)
        if action == "report":
            image_reports.report(person, known.item.face_id, reason)


def build_feedback(scheme: Scheme, known: KnownFace, answers: Mapping[str, str]) -> list[Feedback]:
    rows = []
    for key, true in ((GENDER, known.gender), (AGE, str(known.age_bin or ""))):
        if not true or not (question := scheme.question(key)):
            continue
        words, given = {o.value: o.label for o in question.options}, answers.get(key)
        verdict = "The same" if given == true else "Different"
        if key == AGE and given and (bins := int(given) - int(true)):
            verdict = ("A little " if abs(bins) == 1 else "Much ") + (
                "older" if bins > 0 else "younger"
            )
        said = words[given] if given else "Not a human face"
        rows.append(Feedback(question.prompt, said, words.get(true, true), verdict))
    return rows
