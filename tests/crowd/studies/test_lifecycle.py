"""Study documents, and the commands `study` and `export`, through a labelling study."""

import hashlib
import tomllib

import pytest
from django.core.management import CommandError

from annotation.scheme import scheme_of
from corpus.models import Collection
from crowd.models import Study
from crowd.studies import lifecycle
from foundation.errors import UserError
from tests.support.labelling import Coder, labelled_study, make_collection, make_study

REFUSED = (UserError, CommandError)
HEAD = 'design = "face-labelling"\n[labelling]\ncollection = "photos"\n'
CHECK = '[[attention.checks]]\nprompt = "Say a."\noptions = ["a", "b"]\n'


def question(key, options='["a", "b"]'):
    return f'[[labelling.questions]]\nkey = "{key}"\nprompt = "Which?"\noptions = {options}\n'


@pytest.fixture
def create(command, tmp_path):
    make_collection(3)

    def run(text, name="faces", encoding="utf-8", action="create"):
        (tmp_path / "study.toml").write_bytes(text.encode(encoding))
        command("study", action, name, "--file", tmp_path / "study.toml")
        return Study.objects.get(name=name)

    return run


def test_a_study_from_draft_to_closed(command):
    make_collection(3)
    options = ("--design", "face-labelling", "--collection", "photos")
    assert "draft" in command("study", "create", "faces", *options)
    study = Study.objects.get()

    opened = command("study", "open", "faces")
    assert "0 of 3 faces resolved" in opened and study.arrival_path in opened
    make_collection(2)
    assert "0 of 5 faces resolved" in command("study", "extend", "faces")
    for action, state in [("pause", "paused"), ("close", "closed"), ("open", "open")]:
        command("study", action, "faces")
        assert command("study", "list") == f"faces\tface-labelling\t{state}\n"
    assert "0 of 5 faces resolved" in command("study", "show", "faces")


def test_a_draft_with_nothing_to_label_expects_nobody(command):
    make_collection(0)
    printed = command("study", "create", "faces", "--design=face-labelling", "--collection=photos")
    assert "none yet" in printed.lower() and "no limit" not in printed.lower()


def test_the_preset_is_the_papers_design(create):
    study = create(HEAD)
    scheme, [check] = scheme_of(study), study.document.attention.checks

    assert (scheme.labels_per_face, scheme.quota, scheme.count_non_binary) == (3, 300, False)
    assert scheme.question("gender").values == ["female", "male", "non-binary"]
    ages = [option.label.split()[0] for option in scheme.question("age_bin").options]
    assert ages == ["0", "12", "18", "25", "35", "55", "75"]
    assert (check.values, check.correct) == (["fish", "up", "monk", "apple"], "up")


def test_a_pilot_is_short_unless_told_otherwise(create):
    scheme = scheme_of(create(f"pilot = true\n{HEAD}idle_seconds = 99\n"))
    assert (scheme.quota, scheme.hold_seconds, scheme.idle_seconds) == (10, 10, 99)


def test_the_printed_document_makes_the_same_study(create, command):
    study = create(HEAD + "quota = 7\n" + question("smile"))

    text = command("study", "show", "faces", "--document")

    assert hashlib.sha256(text.encode()).hexdigest() == study.hash
    assert tomllib.loads(create(text, "copy").text) == tomllib.loads(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_gives_the_same_study(create, encoding):
    text = f'seed = 1\ntitle = "Âge perçu"\n{HEAD}[instructions]\ntext = """\nOne.\n\nTwo."""\n'
    assert create(text.replace("\n", "\r\n"), "saved", encoding).hash == create(text).hash


def test_a_document_can_change_until_the_study_opens(create, command):
    draft = create(HEAD)
    changed = create(HEAD + "quota = 7\n", action="update")
    assert (scheme_of(changed).quota, changed.document.seed) == (7, draft.document.seed)
    command("study", "open", "faces")

    with pytest.raises(REFUSED, match="frozen"):
        create(HEAD + "quota = 8\n", action="update")
    assert Study.objects.get().hash == changed.hash


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "quota = ", "study.toml is not valid TOML"),
        ("title = 'Faces'", "needs a line such as: design"),
        ('design = "face-labeling"', "Did you mean 'face-labelling'"),
        ('design = "face-labelling"', "needs a collection"),
        (HEAD.replace("photos", "fotos"), "Did you mean 'photos'"),
        ('design = "whole-images"', "Use --design whole-images"),
        ("quota = 5\n" + HEAD, r"quota is misplaced. Put it under \[labelling\]"),
        (HEAD + "pilot = true", r"pilot is under \[labelling\]. Move it above"),
        (HEAD + "[recruiting]\nreward = 4.50", "reward is in cents"),
        (HEAD + "qouta = 5", "Did you mean 'quota'"),
        (HEAD + 'quota = "5"', "labelling.quota must be a whole number"),
        (HEAD + "labels_per_face = 0", "labelling.labels_per_face must be at least 1"),
        (HEAD + "[attention]\nearliest = 20", "latest must be at least earliest"),
        (HEAD + "[attention]\nfail_after = 2", "nobody could fail"),
        (HEAD + CHECK + 'correct = "c"', "correct = 'c' is not an option"),
        (HEAD + "[completion]\nsuccess_code = 'A'\nfailed_code = 'A'", "code 'A' is used 2"),
        (HEAD + question("smile") * 2, "key 'smile' is used 2"),
        (HEAD + question("neck", '["tie", "scarf"]'), "marks a tied vote"),
        (HEAD + question("status"), "'status' is a column of the exports"),
        (HEAD + question("smile") + question("smile_votes"), "'smile_votes' is a column"),
        (HEAD + question("gender"), "must have the values 'female' and 'male'"),
        (HEAD + question("has_face"), "must have the values 'yes' and 'no'"),
        (HEAD + question("age_bin"), "must count 1, 2, 3"),
        (
            HEAD + question("smile", '["a", { value = "s", label = "Smile", shortcut = "s" }]'),
            "the shortcut 's' means skip",
        ),
    ],
    ids=lambda value: value.splitlines()[-1][:30],
)
def test_a_faulty_document_is_explained_and_makes_no_study(create, text, message):
    with pytest.raises(REFUSED, match=message):
        create(text)
    assert not Study.objects.exists()


def test_a_study_does_not_open_on_uncropped_images_or_on_no_faces(create, command):
    create(HEAD + "min_face_pixels = 500\n")
    with pytest.raises(REFUSED, match="no faces of 500 pixels or more"):
        command("study", "open", "faces")
    Collection.objects.update(image_count=4)
    with pytest.raises(REFUSED, match="1 image still to crop"):
        command("study", "open", "faces")
    assert Study.objects.get().frozen_at is None


def test_exclude_and_restore_by_name_or_id(command):
    Coder(make_study(2, labelling={"labels_per_face": 1}), "abc123").work()

    assert "0 of 2 faces" in command("study", "exclude", "faces", "abc123", "--reason", "careless")
    assert "2 of 2 faces" in command("study", "restore", "faces", "p0001")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("study show face", "Did you mean 'faces'"),
        ("study create faces --design face-labelling --collection faces-photos", "already a study"),
        ("study create other", "Give --design"),
        ("study exclude faces p0009 --reason careless", "nobody called 'p0009'"),
        ("study restore faces p0001", "not excluded"),
        ("simulate faces", "is not a pilot"),
        ("export face labels -o {}/labels.csv", "Did you mean 'faces'"),
        ("export faces label -o {}/labels.csv", "Did you mean 'labels'"),
        ("export faces labels -o {}/labels.doc", r"\.csv"),
        ("export faces labels --recruiter-ids -o {}/labels.csv", "Only a study's table of coders"),
    ],
)
def test_a_mistaken_command_is_explained_and_writes_nothing(command, tmp_path, arguments, message):
    labelled_study(1)
    with pytest.raises(REFUSED, match=message):
        command(*(part.format(tmp_path) for part in arguments.split()))
    assert list(tmp_path.iterdir()) == []


def test_an_update_keeps_what_its_file_leaves_out(command, tmp_path):
    (listed := tmp_path / "jobs.txt").write_text("nurse\npilot\njudge\n")
    flags = ["--design", "occupation-status", "--stimuli", listed, "--pilot"]
    assert "each participant gets all 3" in command("study", "create", "survey", *flags)
    (change := tmp_path / "change.toml").write_text('title = "Three jobs"')
    command("study", "update", "survey", "--file", change)
    document = Study.objects.get().document
    assert (document.title, document.pilot) == ("Three jobs", True)
    assert document.experiment.stimuli == ["nurse", "pilot", "judge"]

    change.write_text("pilot = false")
    command("study", "update", "survey", "--file", change)
    assert Study.objects.get().document.experiment.idle_seconds == 900


def test_changing_pilot_in_a_draft_changes_its_quota_and_keeps_the_rest(create):
    create(HEAD + "labels_per_face = 5\n")
    lifecycle.apply_changes(study := Study.objects.get(), {"pilot": True}, adjust=True)
    assert (study.document.labelling.quota, study.document.labelling.labels_per_face) == (10, 5)


def test_the_api_changes_only_the_settings_that_it_is_given(create, researcher):
    create(HEAD)
    url = f"/api/studies/{Study.objects.get().name}/"
    before = researcher.get(url).json()["document"]
    after = researcher.patch(url, {"document": {"pilot": True}}, "application/json").json()
    assert after["document"] == {**before, "pilot": True}


def test_the_api_keeps_a_drafts_own_text_when_its_design_changes(researcher):
    document = {"design": "job-advert", "title": "My own title"}
    researcher.post("/api/studies/", {"name": "ad", "document": document}, "application/json")
    researcher.patch("/api/studies/ad/", {"document": {"design": "custom"}}, "application/json")
    changed = Study.objects.get().document
    assert (changed.design, changed.title) == ("custom", "My own title")
