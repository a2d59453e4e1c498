"""A backup is made, the installation is lost, and the backup is restored in its place."""

import hashlib
import io
import json
import shutil
import sqlite3
import stat
import tarfile
import threading
from contextlib import closing
from pathlib import Path

import pytest
from django.contrib.sessions.models import Session
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection

from analysis.models import Run
from analysis.models import Upload as Table
from analysis.web import result_cache, uploads
from analysis.web.analysis_request import AnalysisRequest
from annotation.models import Label
from corpus.models import Image
from corpus.moderation import takedowns
from crowd.models import Person, Study
from crowd.participants import flow, withdrawal
from experiments import revisions
from experiments.models import Upload
from facetally.backups import archive, create, database, erasures, restore
from foundation.accounts import researchers
from foundation.errors import UserError
from foundation.files import data_folder, erasure_log, storage
from tests.support import analyses, invariants, servers
from tests.support.experiments import Volunteer, make_experiment, picture
from tests.support.installation import Installation
from tests.support.labelling import NO_CHECK, Coder, make_study, rows_of
from tests.support.visitors import Visitor
from tests.support.whole import every_export

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def site(settings, tmp_path, monkeypatch):
    """A data folder of its own, beside the tests' database."""

    def move_to(name):
        monkeypatch.setenv("FACETALLY_HOME", str(tmp_path / name))
        data_folder.create()
        settings.SECRET_KEY, settings.MEDIA_ROOT = (
            data_folder.secret_key(),
            tmp_path / name / "files",
        )

    move_to("old")
    return move_to


@pytest.fixture
def lose_everything(site):
    def lose():
        call_command("flush", interactive=False)
        site("new")

    return lose


@pytest.fixture
def path(tmp_path):
    return tmp_path / "backup.tar"


@pytest.fixture
def study():
    made = make_study(4, files=True, attention=NO_CHECK)
    for name in ("stays", "leaves"):
        Coder(made, name).work()
    return made


def uploader():
    trial = make_experiment(experiment={"stimuli_per_person": 1})
    while not Upload.objects.exists():
        volunteer = Volunteer(trial, f"volunteer-{Person.objects.count()}").work()
    return volunteer


def stored_files():
    return {name: storage.get(name) for name in storage.walk("")}


def take_down_one():
    image = Image.objects.order_by("pk").first()
    takedowns.take_down(researchers.default_project(), image.sha256, image.stored_name, by="owner")
    return image


def repacked(path, change):
    """The same backup with `change` made to its members, and checksums to match."""
    held = {name: content.read() for name, content, _ in archive.read_members(path)}
    del held[archive.SUMS]
    change(held)
    with archive.open_for_writing(changed := path.with_name("changed.tar")) as writer:
        for name, content in held.items():
            writer.add(name, io.BytesIO(content))
    return changed


@pytest.mark.parametrize("name", ["b.tar", "b.tar.gz", "b.zip"])
def test_a_restore_gives_back_every_table_and_file(
    study, command, tmp_path, lose_everything, settings, monkeypatch, name
):
    monkeypatch.setattr("facetally.backups.stored.BYTES_PER_BATCH", 1000)
    uploader()
    analyses.upload(analyses.HEIGHTS, "heights.csv")
    storage.put("replies/7/é.png", b"an audit's reply")
    before = every_export(), stored_files(), settings.SECRET_KEY
    command("backup", tmp_path / name)
    assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o600
    lose_everything()
    assert "is intact" in command("restore", tmp_path / name, "--check")
    assert not Study.objects.exists()
    command("restore", tmp_path / name)
    assert (every_export(), stored_files(), data_folder.secret_key()) == before
    assert len(Coder(study, "newcomer").work().person.completion_code) == 8


@pytest.mark.postgres
def test_a_backup_goes_from_postgresql_to_sqlite_and_back(study, path, tmp_path, lose_everything):
    uploader()
    before = every_export(), stored_files()
    create.create_backup(path)
    on_sqlite = Installation(tmp_path)
    on_sqlite.environment.pop("DATABASE_URL", None)
    on_sqlite.run("restore", path, "--no-erasures")
    assert (on_sqlite.home / "facetally.sqlite3").exists()
    assert on_sqlite.export("faces", "labels")[0]["gender"] == "female"
    on_sqlite.run("backup", tmp_path / "back.tar")
    lose_everything()
    restore.restore(tmp_path / "back.tar")
    assert (every_export(), stored_files()) == before
    assert len(Coder(study, "newcomer").work().person.completion_code) == 8


@pytest.mark.postgres
def test_a_backup_goes_to_another_bucket_or_finds_the_erasures_in_its_own(path, lose_everything):
    with servers.ObjectStore() as store:
        own = store.new_bucket()
        with store.as_storage(own):
            Coder(make_study(files=True)).work()
            volunteer = uploader()
            before = every_export(), stored_files()
            create.create_backup(path)
            withdrawal.withdraw(volunteer.person)
            erased = every_export(), stored_files()
        lose_everything()
        with store.as_storage():
            assert before[1] and not stored_files()
            with pytest.raises(UserError, match="--no-erasures"):
                restore.restore(path)
            restore.restore(path, no_erasures=True)
            assert (every_export(), stored_files()) == before
        lose_everything()
        with store.as_storage(own):
            assert restore.restore(path, keep_files=True).erased == 1
            assert (every_export(), stored_files()) == erased != before


def test_unpacked_it_is_a_data_folder_with_checksums_and_no_session(study, researcher, path):
    assert Session.objects.exists()
    create.create_backup(path)
    with tarfile.open(path) as tar:
        held = {one.name: tar.extractfile(one).read() for one in tar}
    listed = dict(line.split("  ")[::-1] for line in held.pop("SHA256SUMS").decode().splitlines())
    assert listed == {name: hashlib.sha256(content).hexdigest() for name, content in held.items()}
    assert {name.partition("/")[0] for name in held} == {
        "backup.json",
        "secret-key",
        "facetally.sqlite3",
        "files",
    }
    assert Session.objects.get().pk.encode() not in held["facetally.sqlite3"]


def test_a_backup_among_writers_is_one_instant(tmp_path, lose_everything):
    study = make_study(300, attention=NO_CHECK, labelling={"quota": 300})
    coders, stop, answered = [Coder(study) for _ in range(2)], threading.Event(), []
    enough = threading.Semaphore(0)

    def work(coder):
        while not stop.is_set() and coder.desk.tasks:
            answered.append(coder.answer())
            enough.release()
        connection.close()

    threads = [threading.Thread(target=work, args=[coder]) for coder in coders]
    for thread in threads:
        thread.start()
    try:
        assert all(enough.acquire(timeout=60) for _ in range(5))
        acknowledged = set(answered)
        create.create_backup(tmp_path / "b.tar", with_files=False)
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    lose_everything()
    restore.restore(tmp_path / "b.tar")
    kept = set(Label.objects.filter(revision=1).values_list("pk", flat=True))
    assert acknowledged <= kept <= set(answered)
    invariants.assert_rules_hold(study)


@pytest.mark.parametrize("source", ["moved", "moved/files/erasures", "later.tar"])
def test_erasures_since_the_backup_are_reapplied(study, path, tmp_path, lose_everything, source):
    volunteer, table = uploader(), analyses.upload(analyses.HEIGHTS, "heights.csv")
    undecided = flow.arrive(study, recruiter_id="undecided")
    create.create_backup(path)
    withdrawal.withdraw(Person.objects.get(recruiter_id="leaves"))
    withdrawal.erase(volunteer.person, by="owner")
    withdrawal.erase(undecided, by="owner")
    take_down_one()
    uploads.delete(table)
    erased = every_export(), stored_files()
    create.create_backup(tmp_path / "later.tar", with_files=False)
    lose_everything()
    (tmp_path / "old").rename(tmp_path / "moved")
    restored = restore.restore(path, erasures_in=[tmp_path / source])
    assert (restored.erased, restored.missing) == (5, [])
    assert (every_export(), stored_files()) == erased
    assert not Table.objects.exists()
    assert withdrawal.find_withdrawn(study, "leaves").withdrawn
    invariants.assert_rules_hold(study)


def as_made_by_0_1_0(path):
    def unname(held):
        about = json.loads(held[archive.ABOUT])
        del about["origin"]
        held[archive.ABOUT] = json.dumps(about).encode()

    return repacked(path, unname)


@pytest.mark.parametrize("made_by", ["this release", "0.1.0"])
def test_a_restore_finds_later_erasures_or_refuses(
    study, path, tmp_path, lose_everything, site, command, monkeypatch, made_by
):
    create.create_backup(path)
    path, old = as_made_by_0_1_0(path) if made_by == "0.1.0" else path, tmp_path / "old"
    monkeypatch.setattr(
        data_folder, "DEFAULT", str(old if made_by == "0.1.0" else tmp_path / "none")
    )
    withdrawal.withdraw(Person.objects.get(recruiter_id="leaves"))
    lose_everything()

    old.rename(tmp_path / "moved")
    assert "--no-erasures" in command("restore", path, "--check")
    site("old")  # Another installation has taken its place.
    (old / "files/erasures").mkdir(parents=True)
    site("new")
    with pytest.raises(UserError, match=r"Nothing was restored.*--erasures.*--no-erasures"):
        command("restore", path)
    with pytest.raises(UserError, match="another secret key"):
        command("restore", path, "--erasures", old)
    with pytest.raises(UserError, match="no later than this backup"):
        command("restore", path, "--erasures", path)
    assert (database.is_empty(), stored_files()) == (True, {})

    shutil.rmtree(old)
    (tmp_path / "moved").rename(old)
    assert f"would reapply the erasures in {old}" in command("restore", path, "--check")
    assert "Reapplied 1 erasure." in command("restore", path)
    assert len(rows_of(study, "labels")) == 4

    # The restored copy has the backup's key, and still does not pass for the original.
    call_command("flush", interactive=False)
    shutil.rmtree(old)
    (tmp_path / "new").rename(old)
    site("third")
    with pytest.raises(UserError, match="Nothing was restored"):
        command("restore", path)


def test_an_erasure_reaches_someone_whose_token_changed_after_the_backup(path, lose_everything):
    study = make_study(1)
    Visitor(study, "?id=anna")
    create.create_backup(path, with_files=False)
    (second_browser := Visitor(study, "?id=anna")).start()
    withdrawal.withdraw(second_browser.person)
    lose_everything()
    assert restore.restore(path).erased == 1
    assert study.people.get().withdrawn


def test_an_image_that_was_changed_since_the_backup_does_not_return(path, lose_everything):
    volunteer = Volunteer(make_experiment()).answer()
    wrong = Upload.objects.get().stored_name
    create.create_backup(path)
    revisions.go_back(volunteer.person.token, 1, "image")
    volunteer.upload(picture(2))
    lose_everything()
    restored = restore.restore(path)
    assert (restored.erased, restored.missing) == (1, [])
    assert not Upload.objects.exists() and not storage.exists(wrong)


def test_erasures_can_be_reapplied_afterwards_and_twice(
    study, path, tmp_path, lose_everything, command
):
    create.create_backup(path)
    withdrawal.withdraw(Person.objects.get(recruiter_id="leaves"))
    lose_everything()
    (tmp_path / "old").rename(tmp_path / "moved")
    command("restore", path, "--no-erasures")
    assert len(rows_of(study, "labels")) == 8
    with pytest.raises(UserError, match="holds no record"):
        command("erasures", tmp_path)
    assert "Reapplied 1 erasure." in command("erasures", tmp_path / "moved")
    assert "Reapplied 0 erasures." in command("erasures", tmp_path / "moved")
    assert len(rows_of(study, "labels")) == 4


def test_the_record_outlives_the_database_and_names_nobody(study, path):
    create.create_backup(path)
    person = Person.objects.get(recruiter_id="leaves")
    withdrawal.withdraw(person)
    [record] = erasure_log.read_all()
    token_hash = hashlib.sha256(person.token.encode()).hexdigest()
    assert record | {"day": ""} == {
        "kind": "person",
        "day": "",
        "token_hash": token_hash,
        "withdrew": True,
    }
    call_command("flush", interactive=False)
    with pytest.raises(UserError, match="--keep-files"):
        restore.restore(path)
    assert restore.restore(path, keep_files=True).erased == 1


def test_what_changes_while_the_files_are_copied_leaves_a_whole_backup(
    study, path, lose_everything, monkeypatch
):
    leaver = uploader()
    while (newcomer := Volunteer(leaver.person.study)).arm != leaver.arm:
        pass
    while not newcomer.current_step.scheduled.step.image_keys:
        newcomer.answer()
    newcomer.upload(picture(1))
    snapshot = database.snapshot

    def and_meanwhile(file):
        snapshot(file)
        withdrawal.withdraw(leaver.person)
        take_down_one()
        newcomer.upload(picture(2))

    monkeypatch.setattr(database, "snapshot", and_meanwhile)
    assert create.create_backup(path).missing == set()
    lose_everything()
    restored = restore.restore(path)
    assert (restored.erased, restored.missing, Image.objects.count()) == (2, [], 3)
    assert (Upload.objects.count(), list(storage.walk("uploads"))) == (0, [])


def test_a_lost_picture_is_reported_by_both(study, path, lose_everything):
    default_storage.delete(lost := Image.objects.first().stored_name)
    assert create.create_backup(path).missing == {lost}
    lose_everything()
    assert restore.restore(path).missing == [lost]


def test_ids_are_not_used_again_and_results_are_computed_afresh(path, lose_everything, monkeypatch):
    analyses.install_mean(monkeypatch)
    table = analyses.upload(analyses.HEIGHTS, "heights.csv")
    run = result_cache.request_run(AnalysisRequest(analyses.MEAN, files=[table]))
    analyses.work()
    outcome = Run.objects.get().outcome
    last = analyses.upload(analyses.HEIGHTS, "deleted.csv")
    last_id = last.pk + 100
    Table.objects.filter(pk=last.pk).delete()
    create.create_backup(path)

    def count_further(held):
        (file := path.with_name("rows")).write_bytes(held[archive.DATABASE])
        with closing(sqlite3.connect(file, isolation_level=None)) as rows:
            rows.execute(f"UPDATE sqlite_sequence SET seq={last_id} WHERE name='analysis_upload'")
        held[archive.DATABASE] = file.read_bytes()

    lose_everything()
    restore.restore(repacked(path, count_further))
    assert analyses.upload(analyses.HEIGHTS, "next.csv").pk == last_id + 1
    result_cache.refresh(Run.objects.get(pk=run.pk))
    analyses.work()
    assert Run.objects.get().outcome["numbers"] == outcome["numbers"]
    assert list(storage.walk("results"))


def test_neither_command_overwrites(study, path):
    create.create_backup(path)
    before = path.read_bytes(), every_export()
    with pytest.raises(UserError, match="exists already"):
        create.create_backup(path)
    with pytest.raises(UserError, match="overwrites nothing"):
        restore.restore(path, keep_files=True)
    assert (path.read_bytes(), every_export()) == before


def test_a_bad_backup_is_refused_and_changes_nothing(study, path, lose_everything):
    image = Image.objects.first().stored_name
    create.create_backup(path)
    whole, at = path.read_bytes(), path.read_bytes().index(storage.get(image)) + 200
    newer = json.dumps({"release": "99.0.0"}).encode()
    changes = {
        "does not belong": lambda held: held.update({"files/../up": b""}),
        "Facetally 99.0.0, which is newer": lambda held: held.update({archive.ABOUT: newer}),
        "cannot be used": lambda held: held.update({archive.DATABASE: b"no database" * 99}),
        "not a Facetally backup": lambda held: held.pop(archive.ABOUT),
    }
    cases = [
        (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], f"{image} does not match"),
        (whole[: len(whole) // 2], "is damaged"),
        (whole[: whole.index(b"SHA256SUMS")], "truncated"),
        (b"", "not a Facetally backup"),
        *((repacked(path, change).read_bytes(), words) for words, change in changes.items()),
    ]
    lose_everything()
    key = data_folder.secret_key()
    for content, words in cases:
        path.write_bytes(content)
        with pytest.raises(UserError, match=words):
            restore.restore(path)
    with pytest.raises(UserError, match="cannot be read"):
        restore.restore(Path(path.parent, "absent.tar"))
    assert (database.is_empty(), stored_files(), data_folder.secret_key()) == (True, {}, key)


def test_a_restore_that_is_stopped_can_be_run_again(study, path, lose_everything, monkeypatch):
    create.create_backup(path)
    lose_everything()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(erasures, "reapply", interrupt)
        restore.restore(path)
    assert (database.is_empty(), stored_files()) == (True, {})
    restore.restore(path)
    assert len(rows_of(study, "labels")) == 8


def test_a_backup_that_is_stopped_leaves_nothing(study, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        create.create_backup(tmp_path / "out/b.tar", interrupt)
    assert [
        *(tmp_path / "out").iterdir(),
        *data_folder.folder().glob(f"{data_folder.SCRATCH}*"),
    ] == []


def interrupt(*arguments):
    raise KeyboardInterrupt
