"""Studies with practice faces and known-answer faces."""

from pathlib import Path
from tempfile import TemporaryDirectory

from annotation.models import KnownFace, Label
from annotation.quality import known
from crowd.studies import lifecycle
from tests.support.labelling import NO_CHECK, WOMAN, make_collection, make_study

HEADER = "file,gender,age,practice,feedback"
HIDDEN = ["nurse/0.jpg,female,30", "pilot/1.jpg,male,40", "nurse/2.jpg,F,17", "pilot/3.jpg,man,75"]
PRACTICE = ["nurse/4.jpg,female,30,yes,Look at the centre.", "pilot/5.jpg,male,60,yes"]


def give(study, rows, header=HEADER, collection=None):
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "known.csv").write_text("\n".join([header, *rows]), "utf-8")
        name = f"{study.name}-known" if collection is None else collection
        return known.load(study, path, name, by="researcher")


def draft_with_known_collection(faces=12, name="faces", *, files=False, labelling=None, **settings):
    make_collection(6, f"{name}-known", files=files)
    labelling = {"known_every": 4, **(labelling or {})}
    settings = {"attention": NO_CHECK, **settings}
    return make_study(faces, name, files=files, draft=True, labelling=labelling, **settings)


def study_with_known(faces=12, name="faces", *, rows=HIDDEN, **options):
    study = draft_with_known_collection(faces, name, **options)
    give(study, rows)
    lifecycle.open_study(study)
    return study


def truly(face):
    """A function for `Coder.work`: right on known faces."""
    if one := KnownFace.objects.filter(item__face=face).first():
        return {**WOMAN, "gender": one.gender, "age_bin": str(one.age_bin)}
    return WOMAN


def is_known(task):
    return Label.objects.filter(pk=task, item__pool=None).exists()


def reach_known(coder):
    while not is_known(coder.desk.tasks[0]):
        coder.answer()
    return coder
