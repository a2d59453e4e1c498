"""The console's pages, and what fills them for a study of the paper's size."""

from datetime import timedelta
from typing import TYPE_CHECKING

from benchmarks import simulated_labels, support

if TYPE_CHECKING:
    from crowd.models import Study

NAME = "large"
LAST = "page=999999"
REPORTS, DISCARDS, KNOWN = 300, 5000, 100


def pages(face: int, project: int = 1) -> dict[str, str]:
    faces, study = f"/collections/{NAME}/", f"/studies/{NAME}/"
    return {
        "Home": "/",
        "Faces": faces,
        "Faces, last page": f"{faces}?{LAST}",
        "Faces of a category": f"{faces}?category=category+7",
        "Faces of a category of 1 in 5": f"{faces}?category=common&max_size=100",
        "Faces by size": f"{faces}?max_size=60",
        "Faces by score": f"{faces}?max_score=0.7&{LAST}",
        "Faces, where none match": f"{faces}?min_score=0&min_size=5000",
        "Discarded faces": f"{faces}?discarded=on&{LAST}",
        "Cropping progress": f"{faces}activity/",
        "Whole images, last page": f"{faces}images/?{LAST}",
        "Images with no face": f"{faces}images/?faceless",
        "One image, by its path": f"{faces}find/?file={face}.jpg",
        "Reported images": f"/reports/?{LAST}",
        "New study": "/new/study/face-labelling/",
        "Draft, with its estimate": "/studies/draft/",
        "Draft's form": "/studies/draft/edit/",
        "Preview": "/studies/draft/preview-desk/",
        "Progress": study,
        "Progress, refreshed": f"{study}progress/",
        "Recruiting": f"{study}recruiting/",
        "Prolific's submissions": f"{study}prolific/",
        "Prolific's, to decide one by one": f"{study}prolific/?deciding",
        "Coders": f"{study}people/",
        "Coders, last page": f"{study}people/?{LAST}",
        "Coders, searched": f"{study}people/?q=worker-17",
        "One coder": f"{study}people/17/",
        "Quality": f"{study}quality/",
        "Import": f"{study}import/",
        "Data": f"{study}data/",
        "Audit log": f"/projects/{project}/log/?{LAST}",
        "Results, while they are computed": f"{study}results/",  # Last: it sets the worker going.
    }


def furnish(study: "Study", faces: int) -> None:
    from corpus.models import Category, Collection, ImageOccurrence
    from corpus.moderation import bad_crops, reports
    from crowd.studies import lifecycle

    _add_known_answers(study)
    _recruit(study)
    collection = Collection.objects.get()
    ImageOccurrence.objects.filter(image__lte=faces // 5).update(category="common")
    names = ImageOccurrence.objects.order_by().values_list("category", flat=True).distinct()
    Category.objects.bulk_create(Category(collection=collection, name=name) for name in names)
    scheme = {"collection": NAME, "min_face_pixels": 140}
    lifecycle.create("draft", {"design": "face-labelling", "labelling": scheme})
    for face in range(1, min(REPORTS, faces // 10)):
        reports.report_face(face, reporter="p0001", reason="Simulated")
    spread = range(faces, 0, -max(10, faces // DISCARDS))
    for first in range(0, len(spread), 100):
        bad_crops.set_discarded(collection, spread[first : first + 100], True, by="benchmark")


def _add_known_answers(study: "Study") -> None:
    """Each coder answers fifteen, as one in twenty of a quota."""
    from annotation.models import Item, KnownFace

    items = Item.objects.bulk_create(Item(face_id=face + 1, state="") for face in range(KNOWN))
    KnownFace.objects.bulk_create(
        KnownFace(study=study, item=item, practice=False, rank=rank, gender="female", age_bin=4)
        for rank, item in enumerate(items)
    )
    support.execute(
        f"""INSERT INTO annotation_label
                (item_id, coder_id, kind, status, noted, revision, answered_at, answers)
            SELECT item_id, person_id, 'label', 'known', FALSE, 1, datetime('now'), json_object(
                'has_face', 'yes', 'drawing', 'no', 'gender', iif(random() % 25, 'female', 'male'),
                'age_bin', CAST(4 + random() % 2 AS TEXT))
            FROM annotation_coder JOIN annotation_knownface ON (rank + person_id) % {KNOWN} < 15""",
    )
    simulated_labels.add_revisions()


def _recruit(study: "Study") -> None:
    """As if they had come from Prolific, one after another, until just now. No sync is due."""
    from django.utils import timezone

    from crowd.recruiters.prolific.models import Submission
    from foundation.db.transactions import writing

    now, people = timezone.now(), list(study.people.values_list("pk", flat=True))
    with writing():
        study.text += '\n[recruiting]\nrecruiter = "prolific"\nreward = 600\nminutes = 30\n'
        study.save()
        recruitment = study.recruitments.create(
            status="COMPLETED", places=len(people), reward=600, minutes=30, sync_due_at=None
        )
        for pk in people:
            end = now - timedelta(seconds=20 * pk)
            study.people.filter(pk=pk).update(
                recruiter_id=f"worker-{pk}",
                id_key=f"worker-{pk}",
                submission_id=pk,
                submission_key=pk,
                arrived_at=end - timedelta(minutes=20 + pk % 20),
                finished_at=end,
            )
        Submission.objects.bulk_create(
            Submission(
                recruitment=recruitment,
                prolific_id=str(pk),
                person_id=pk,
                status=Submission.AWAITING,
            )
            for pk in people
        )


def sign_in() -> str:
    """The cookie of an owner of the project."""
    from django.test import Client

    from foundation.accounts import researchers
    from foundation.models import Researcher

    account, _ = Researcher.objects.get_or_create(username="benchmark")
    researchers.default_project().members.add(account)
    client = Client()
    client.force_login(account)
    return "; ".join(f"{name}={cookie.value}" for name, cookie in client.cookies.items())
