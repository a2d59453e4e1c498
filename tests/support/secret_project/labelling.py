import tomlkit

from corpus.models import Report
from corpus.moderation import reports
from crowd.models import PersonalLink
from crowd.participants import exclusions
from crowd.recruiters.prolific import submission_sync
from crowd.studies import lifecycle
from foundation.tables.catalog import list_tables
from tests.crowd.recruiters.prolific.conftest import arrive, publish, take_part
from tests.support import known
from tests.support.labelling import NO_CHECK, Coder, make_collection, make_study

CONSENT = {"text": "You will label hidden-faces, and may stop. " * 3, "contact": "a@example.org"}
ON_PROLIFIC = {"recruiter": "prolific", "reward": 300, "currency": "GBP", "minutes": 10}
ON_SONA = {
    "recruiter": "sona",
    "finished_url": "https://sona.example.org/?experiment_id=1&credit_token=private-credit",
}
CODES = {"success_code": "PRIVATE-CODE"}


def add(secret):
    photos = make_collection(8, "hidden-photos", categories=["hidden-category"], files=True)
    secret.collection = photos

    def draft(name, **settings):
        shared = {"collection": photos, "consent": CONSENT, "attention": NO_CHECK, "draft": True}
        secret.studies.append(make_study(name=name, labelling={"quota": 2}, **shared, **settings))
        return secret.studies[-1]

    secret.study = draft("hidden-faces", recruiting=ON_PROLIFIC)
    secret.by_links = draft("hidden-lab", recruiting={"recruiter": "links"}, completion=CODES)
    draft("hidden-draft", recruiting=ON_SONA, completion=CODES)
    _recruit(secret, secret.study)
    lifecycle.open_study(secret.by_links)
    link = PersonalLink.objects.create(study=secret.by_links, name="private-name")
    Coder(secret.by_links, link.name).work()
    secret.private.add(link.key)

    held = {secret.coder.face, secret.worker.face}
    face, reported = photos.faces.exclude(pk__in=held).order_by("pk")[:2]
    reports.report_face(reported.pk, reporter="hidden-faces/p0001", reason="hidden-reason")
    secret.general.add("study/<preset>")
    secret.values |= {
        "collections/<name>": [photos.name],
        "studies/<name>": [study.name for study in secret.studies],
        "p/<token>": [secret.coder.person.token],
        "study/<preset>": ["face-labelling"],
        "as-worker/<page>": ["consent", "finished"],
        "<number>": [1, 2],
        "<pseudonym>": ["p0001", "p0002"],
        "<task>": [secret.coder.desk.tasks[0], photos.faces.order_by("pk")[0].pk],
        "<rank>": [0, 1],
        "<face_id>": [face.pk],
        "<image_id>": [face.image_id],
        "<report_id>": [Report.objects.get().pk],
        "<table>": [*list_tables(photos), *list_tables(secret.study)],
    }
    secret.fields |= {"study": secret.study.name, "collection": photos.name, "face": face.pk}
    secret.fields |= {"change": "close", "decision": "removed", "names": "a-new-coder"}
    document = {"design": "face-labelling", "labelling": {"collection": photos.name}}
    secret.fields["toml"] = tomlkit.dumps(document)
    secret.bodies |= {
        "api/collections/<name>/discard/": {"faces": [face.pk]},
        "api/studies/": {"name": "new-name", "project": None, "document": document},
        "api/studies/<name>/": {"document": {"title": "Another"}},
        "api/studies/<name>/clone/": {"name": "new-name"},
        "api/studies/<name>/people/<pseudonym>/exclude/": {"reason": "because"},
    }


def _recruit(secret, study):
    """p0001 has finished, p0002 is excluded, and two are at work."""
    make_collection(6, f"{study.name}-known", files=True)
    known.give(study, known.PRACTICE)
    lifecycle.open_study(study)
    recruitment = publish(study, places=9)
    _, left_out = (take_part(secret.prolific, recruitment)[0] for _ in range(2))
    exclusions.exclude(left_out, by="hidden-owner", reason="private-reason")
    secret.coder, secret.worker = (arrive(secret.prolific, recruitment)[0] for _ in range(2))
    submission_sync.sync_study(study)
    for submission in secret.prolific.submissions.values():
        secret.private |= {submission["id"], submission["participant"]}
