"""No hidden image, and no time at which a person worked, leaves by any route or export.

Routes are found in the URL configuration, and images are recognised by their bytes.
"""

import base64
import io
import zipfile
from datetime import UTC, datetime
from functools import cache
from itertools import count, product

import pytest
from django.apps import apps
from django.db.models import DateTimeField
from django.test import Client

from analysis.web import result_cache
from analysis.web.analysis_request import AnalysisRequest
from analysis.web.pack import PACK_KIND
from annotation.models import Label
from corpus import detectors
from corpus.cropping import whole_images
from corpus.models import Face, Image, Report
from corpus.moderation import bad_crops, reports
from corpus.views import images
from crowd.models import Study
from crowd.participants import exclusions, submissions, withdrawal
from crowd.studies import lifecycle
from crowd.studies.designs import NextPage
from experiments.models import Upload
from experiments.uploads import send_to_coders
from foundation.files import storage
from foundation.tables import catalog, reader, writer
from tests.support import known
from tests.support.analyses import work
from tests.support.experiments import Volunteer, make_experiment, picture
from tests.support.images import FixedDetector, add_files, crop_here
from tests.support.labelling import NO_CHECK, Coder, make_study
from tests.support.routes import all_routes, paths

pytestmark = [pytest.mark.django_db, pytest.mark.xdist_group("hidden_images")]

MOMENT, CLOCK = datetime(2001, 2, 3, 4, 56, tzinfo=UTC), b"4:56"
WHERE_EDITORS_REVIEW = {
    "crops/<face_id>.jpg",
    "images/<image_id>.jpg",
    "studies/<name>/uploads/<upload_id>.jpg",
}


class World:
    """Pictures by what became of them. Only those called "shown ..." may be had."""

    def __init__(self, secret, folder):
        self.secret, self.folder = secret, folder
        self.forms, self.numbers = {}, count(1)
        self._collection()
        self._uploads()
        self._set_clocks()
        packs = [
            AnalysisRequest(PACK_KIND, study, settings={"images": True}) for study in self.studies
        ]
        runs = list(map(result_cache.request_run, packs))
        work()
        images = Image.objects.filter(collection__name__in=self.collections)
        names = [study.name for study in self.studies]
        self.values = secret.values | {
            "studies/<name>": [*names, secret.study.name],
            "collections/<name>": self.collections,
            "analyses/<pk>": [run.pk for run in runs],
            "files/<name>": [f"{name}-pack.zip" for name in names],
            "<table>": [
                "faces",
                *catalog.list_tables(self.trial),
                *catalog.list_tables(self.faces),
            ],
            "<image_id>": [image.pk for image in images],
            "<face_id>": [face.pk for face in Face.with_wholes.filter(image__in=images)],
            "<upload_id>": [upload.pk for upload in self.uploads],
            "<rank>": range(4),
        }
        self.values["<task>"] = {*self.values["<image_id>"][:6], *self.values["<face_id>"][:6]}

    def _collection(self):
        fates = ["shown", "withheld", "removed", "discarded"]
        fates += [f"{fate} in practice" for fate in fates]
        files = {f"{fate}.jpg": picture(next(self.numbers)) for fate in fates}
        pictures = crop_here(add_files(self.folder / "in", files, "pictures"))
        shared = {"collection": pictures, "attention": NO_CHECK}
        self.faces = make_study(name="of-faces", draft=True, **shared)
        practice = [f"{fate}.jpg,female,30,yes" for fate in fates[4:]]
        known.give(self.faces, practice, collection="pictures")
        lifecycle.open_study(self.faces)
        whole = make_study(name="of-wholes", labelling={"unit": "image"}, **shared)
        self.studies = [self.faces, whole]
        self.workers = [self._offered_everything(study) for study in self.studies]
        withdrawal.withdraw(Coder(self.faces).person)
        for fate in fates:
            image = pictures.images.get(occurrences__file=f"{fate}.jpg")
            if fate.startswith("discarded"):
                self.forms[fate] = {storage.get(image.faces.get().crop)}
                bad_crops.set_discarded(pictures, [image.faces.get().pk], True, by="owner")
            else:
                self.forms[fate] = forms_of(image.sha256)
            if fate.startswith(("withheld", "removed")):
                report(image, remove=fate.startswith("removed"))

    def _offered_everything(self, study):
        coder = Coder(study)
        while coder.desk.step != NextPage.DONE:
            coder.check() if coder.desk.step == NextPage.CHECK else coder.answer()
        return coder.person

    def _uploads(self):
        early = ["left out", "excluded before sending", "original reported before sending"]
        late = ["excluded", "returned", "copy withheld", "copy removed", "original reported"]
        fates = ["shown upload", "shown again", *early, *late]
        given = {fate: picture(next(self.numbers)) for fate in fates}
        files = {f"{fate}.jpg": given[fate] for fate in fates if "original" in fate}
        sources = crop_here(add_files(self.folder / "sources", files, "sources"))
        trial = self.trial = make_experiment(experiment={"stimuli_per_person": 1})
        people = {fate: Volunteer(trial).answer(image=given[fate]).work().person for fate in fates}
        uploads = {fate: Upload.objects.get(participant=people[fate].pk) for fate in fates}

        send_to_coders.leave_out(trial, Upload.objects.filter(pk=uploads[early[0]].pk), True)
        exclusions.exclude(people[early[1]], by="owner", reason="careless")
        report(sources.images.get(occurrences__file=f"{early[2]}.jpg"))
        labelling = send_to_coders.send_to_coders(trial)
        self.workers += [self._offered_everything(labelling), *people.values()]
        for fate in ("excluded", "shown again"):
            exclusions.exclude(people[fate], by="owner", reason="careless")
        exclusions.restore(people["shown again"], by="owner")
        submissions.mark_returned(people["returned"], timed_out=False)
        for fate in ("copy withheld", "copy removed"):
            report(Image.objects.get(sha256=uploads[fate].sha256), remove="removed" in fate)
        report(sources.images.get(occurrences__file="original reported.jpg"))
        # A download from before they were hidden is added to a collection, with their originals.
        again = {f"{n}.jpg": storage.get(uploads[n].stored_name) for n in ("left out", "excluded")}
        again["original.jpg"] = given["copy removed"]
        crop_here(add_files(self.folder / "again", again, "sources"))

        for fate, upload in uploads.items():
            self.forms[fate] = {storage.get(upload.stored_name)}
            self.forms[fate] |= forms_of(upload.sha256) | forms_of(upload.original_sha256)
        self.uploads = list(uploads.values())
        self.studies += [trial, labelling]
        self.collections = ["pictures", "sources", labelling.pool.collection.name]

    def _set_clocks(self):
        labels = ("crowd", "annotation", "experiments")
        models = [one for one in apps.get_models() if one._meta.app_label in labels]
        for model in {*models, Report, apps.get_model("foundation.AuditEvent")} - {Study}:
            for field in model._meta.fields:
                if isinstance(field, DateTimeField) and not field.name.endswith("until"):
                    model.objects.exclude(**{field.name: None}).update(**{field.name: MOMENT})

    def found_in(self, body):
        if b"\xff\xd8\xff" not in body and b"/9j/" not in body:  # How a JPEG begins.
            return set()
        return {
            fate
            for fate, forms in self.forms.items()
            if any(form in body or base64.b64encode(form)[:-4] in body for form in forms)
        }

    def hidden_in(self, body):
        return {fate for fate in self.found_in(body) if not fate.startswith("shown")}


def forms_of(sha256):
    """The file, and every picture that Facetally makes of it."""
    found = set()
    for image in Image.objects.filter(sha256=sha256):
        found |= {
            whole_images.render_jpeg(image, side)
            for side in (whole_images.SIDE, images.THUMBNAIL_SIDE)
        }
        crops = Face.with_wholes.filter(image=image).values_list("crop", flat=True)
        found |= set(map(storage.get, [image.stored_name, *crops]))
    return found


def report(image, remove=False):
    reports.report_face(image.faces.get().pk, reporter=f"coder {image.pk}", reason="")
    if remove:
        reports.decide(Report.objects.get(face__image=image), restore=False, by="owner")


@pytest.fixture(scope="module")
def world(secret, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(detectors, "load", lambda name: FixedDetector())
        patch.setattr(
            "corpus.cropping.crop_jobs.crop_collection", lambda one, progress: crop_here(one)
        )
        yield World(secret, tmp_path_factory.mktemp("world"))


def unpacked(body):
    if not body.startswith(b"PK"):
        return body
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        assert {member.date_time[0] for member in archive.infolist()} <= {1980}
        return b" ".join(map(archive.read, archive.namelist()))


def signed_in(account):
    client = Client()
    client.force_login(account)
    return client


@cache
def answers(world, account):
    """The route, path and body of whatever this account can get."""
    client, found = signed_in(account), []
    for route in (route for route in all_routes() if "<token>" not in route):
        assert paths(route, world.values), f"{route} has no values"
        for path in paths(route, world.values):
            response = client.get(path)
            if response.status_code == 405:
                break
            if response.status_code == 200:
                found.append((route, path, unpacked(response.getvalue())))
    return found


def test_a_viewer_gets_every_shown_image_and_no_hidden_one(world):
    got = answers(world, world.secret.viewer)
    assert [(path, fates) for _, path, body in got if (fates := world.hidden_in(body))] == []
    assert {route for route, _, body in got if world.found_in(body)} >= {
        *WHERE_EDITORS_REVIEW,
        "studies/<name>/images.zip",
        "api/studies/<name>/images.zip",
        "api/collections/<name>/faces/<face_id>.jpg",
        "analyses/<pk>/files/<name>",
        "api/analyses/<pk>/files/<name>",
    }
    shown = set().union(*(world.found_in(body) for _, _, body in got))
    assert shown == {"shown", "shown in practice", "shown upload", "shown again"}


def test_an_owner_gets_a_hidden_image_only_to_review_it(world):
    got = answers(world, world.secret.owner)
    assert {route for route, _, body in got if world.hidden_in(body)} == WHERE_EDITORS_REVIEW
    assert set().union(*(world.found_in(body) for _, _, body in got)) == world.forms.keys()


def test_a_worker_gets_no_hidden_image(world):
    client, found = Client(), {}
    for person, route in product(world.workers, all_routes()):
        tasks = Label.objects.filter(coder=person.pk).values_list("pk", flat=True)
        own = Upload.objects.filter(participant=person.pk).values_list("pk", flat=True)
        values = world.values | {"p/<token>": [person.token], "<task>": tasks, "<upload_id>": own}
        for path in paths(route, values) if route.startswith("p/") else ():
            found.setdefault(route, set()).update(world.found_in(client.get(path).getvalue()))
    assert sorted(map(sorted, filter(None, found.values()))) == [
        ["shown", "shown again", "shown in practice", "shown upload"],
        ["shown again", "shown upload"],
        ["shown in practice"],
    ]


def test_no_command_writes_a_hidden_image(world, command, tmp_path):
    for study in world.studies:
        command("export", study.name, "images", "-o", images := tmp_path / "images.zip")
        pack = tmp_path / f"{study.name}.zip"
        command("pack", study.name, "--images", "--free-text", "--demographics", "-o", pack)
        for body in (unpacked(images.read_bytes()), unpacked(pack.read_bytes())):
            assert world.found_in(body) and not world.hidden_in(body)
            assert b"2001-02-03" not in body


def test_only_editors_get_the_times_at_which_people_worked(world):
    assert [path for _, path, body in answers(world, world.secret.viewer) if dated(body)] == []
    assert {route for route, _, body in answers(world, world.secret.owner) if dated(body)} >= {
        "studies/<name>/people/",
        "studies/<name>/<table>.<ending>",
        "api/studies/<name>/people/",
        "api/studies/<name>/tables/<table>.<ending>",
        "projects/<pk>/log/",
        "projects/<pk>/log.<ending>",
        "api/projects/<pk>/log/",
    }


def dated(body):
    return any(day + CLOCK in body for day in (b"2001, 0", b"Feb, 0", b"-03T0", b"-03 0"))


@pytest.mark.parametrize("ending", writer.FORMATS)
def test_a_viewers_table_has_no_time_in_any_format(world, ending, tmp_path):
    for account, times in [(world.secret.viewer, False), (world.secret.owner, True)]:
        body = signed_in(account).get(f"/studies/trial/steps{ending}").getvalue()
        (path := tmp_path / f"steps{ending}").write_bytes(body)
        columns = set(reader.read_table(path).columns)
        assert "seconds" in columns and bool(columns & {"shown_at", "answered_at"}) == times
