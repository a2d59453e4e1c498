from django.utils import timezone

from crowd.recruiters.prolific import submission_review
from crowd.recruiters.prolific.models import Submission
from tests.support.labelling import make_study
from tests.support.visitors import PROLIFIC


def test_the_quick_list_to_decide_misses_nobody_whom_the_advice_holds_back(researcher):
    study = make_study(**PROLIFIC)
    recruitment = study.recruitments.create(places=9, reward=200, minutes=10, sync_due_at=None)

    def submit(name, person=None, status=Submission.AWAITING):
        return recruitment.submissions.create(prolific_id=name, person=person, status=status).person

    def finisher(submission):
        return study.people.create(submission_id=submission, finished_at=timezone.now())

    submit("plain", finisher("plain"))
    submit("unknown")
    submit("idle", study.people.create(submission_id="idle"))
    submit("superseded", finisher("later"))
    submit("earlier", submit("again", finisher("again")), Submission.APPROVED)
    careless = submit("careless", finisher("careless"))
    for index in range(2):
        careless.check_answers.create(index=index, kind="instruction", correct=False)

    awaiting = list(Submission.objects.filter(status=Submission.AWAITING).order_by("pk"))
    advice = submission_review.advise(study, awaiting)
    listed = list(researcher.get("/studies/faces/prolific/?deciding").context["page"])
    assert listed == [one for one in awaiting if not advice[one.pk].is_for_bulk]
    assert [one.prolific_id for one in listed] == ["idle", "superseded", "again", "careless"]
