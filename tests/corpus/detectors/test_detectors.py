import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose
from onnxruntime import InferenceSession
from PIL import Image
from scipy.special import expit

from benchmarks import face_scores
from benchmarks.face_scores import Box
from corpus import detectors
from corpus.cropping import crop_jobs
from corpus.detectors import yunet_graph
from corpus.models import Collection
from facetally import sample
from foundation.errors import UserError
from foundation.files import imaging
from tests.support.detectors import needs_package
from tests.support.images import add_files, plain
from tests.support.installation import Installation
from tests.support.reference import shared

PACKAGE = pytest.param("yuface", marks=needs_package)


@pytest.fixture(params=["yunet-n", "yunet-2023mar", PACKAGE])
def each_detector(request, settings):
    if request.param != "yuface":
        settings.MODELS_FOLDER = str(shared("models"))
    detectors.load.cache_clear()
    yield detectors.load(request.param)
    detectors.load.cache_clear()


@pytest.fixture
def no_weights(settings):
    settings.MODELS_FOLDER = ""


@pytest.fixture(scope="module")
def uncropped(tmp_path_factory):
    """A data folder with the crowds and the portraits, for each detector to take a copy of."""
    made = Installation(tmp_path_factory.mktemp("uncropped"))
    for folder in ("crowds", "portraits"):
        made.run("images", "add", "photos", shared(f"data/photos/{folder}"))
    return made.home


@pytest.mark.parametrize(
    ("name", "precision", "recall"),
    [
        ("yunet-n", 0.96, 0.858),
        pytest.param("yuface", 0.95, 0.85, marks=needs_package),
    ],
)
def test_the_stored_boxes_are_accurate(uncropped, tmp_path, name, precision, recall):
    installation = Installation(tmp_path)
    shutil.copytree(uncropped, installation.home)
    crowds, portraits = shared("data/photos/crowds"), shared("data/photos/portraits")
    installation.environment["FACETALLY_MODELS"] = "" if name == "yuface" else str(shared("models"))

    assert f"Detector: {name} " in installation.run("images", "crop", "photos")

    found = face_scores.by_file(installation.export("photos", "faces"))
    assert [len(found.pop(path.name, [])) for path in portraits.glob("*.jpg")] == [1] * 48
    marked, ignored = (face_scores.read_boxes(crowds / f) for f in ("boxes.csv", "ignore.csv"))
    scores = face_scores.score(found, marked, ignored)
    assert scores.precision >= precision
    assert scores.recall >= recall


def test_the_scoring_follows_its_protocol():
    face, missed, small, ignored = (Box(x, 0, 40, 40) for x in (0, 100, 200, 300))
    marked = {"a": [face, missed, small._replace(h=31)], "b": [face]}
    strays = [face, missed._replace(x=114), Box(400, 0, 31, 31)]
    found = {"a": [face._replace(x=13), small, ignored, *strays]}
    scores = face_scores.score(found, marked, {"a": [ignored]})
    assert scores == face_scores.Scores(faces=3, right=1, wrong=2)


def test_each_picture_of_the_sample_has_one_face(each_detector, tmp_path_factory):
    folder = tmp_path_factory.getbasetemp() / "sample"
    sample.write(folder)
    pictures = [imaging.decode(path.read_bytes()).pixels for path in folder.glob("*/*.jpg")]
    assert [len(each_detector.detect(picture)) for picture in pictures] == [1] * 10


def test_a_large_photograph_gives_its_close_up_and_its_small_face(each_detector):
    with Image.open(shared("data/photos/portraits/P000197.jpg")) as portrait:
        scene = Image.new("RGB", (4000, 3000), "grey")
        scene.paste(portrait.resize((2400, 2934)))
        scene.paste(portrait.resize((113, 138)), (3400, 2000))
    close_up, small = each_detector.detect(scene)
    assert close_up.h > 1000
    assert 3400 < small.x < small.x + small.w < 3513


def test_a_thorough_search_finds_small_faces_once_each_across_the_tiles(settings):
    settings.MODELS_FOLDER = str(shared("models"))
    quick, thorough = (detectors.load.__wrapped__(n) for n in ("yunet-n", "yunet-n-thorough"))
    scene = Image.new("RGB", (4400, 900), "grey")
    *_, before_last, last = thorough.views(scene.size)
    assert last.step == before_last.step
    border = (before_last.core[2] + last.core[0]) // 2
    spots = [(border + 10 * step, 450 + 100 * step) for step in range(-3, 4)]
    with Image.open(shared("data/photos/portraits/P000197.jpg")) as portrait:
        for x, y in spots:
            scene.paste(portrait.resize((20, 24)), (x - 10, y - 12))
    found = sorted((box.centre for box in thorough.detect(scene)), key=lambda centre: centre[1])
    assert_allclose(found, spots, atol=8)
    assert len(quick.detect(scene)) < len(spots)


def test_the_trimmed_graph_gives_what_the_makers_graph_does():
    weights = shared("models/yunet_n_dynamic.onnx")
    pixels = {"input": np.random.default_rng(0).uniform(0, 255, (1, 3, 96, 160)).astype("f4")}
    trimmed = InferenceSession(yunet_graph.load_trimmed(weights)).run(None, pixels)
    whole = InferenceSession(str(weights))
    for cells, stride in zip(trimmed, (8, 16, 32), strict=True):
        heads = whole.run([f"{head}_{stride}" for head in ("cls", "obj", "bbox")], pixels)
        ours = cells[0, :6].reshape(6, -1).T
        ours[:, :2] = expit(ours[:, :2])
        assert_allclose(ours, np.dstack(heads)[0], atol=1e-4)


@pytest.mark.parametrize("size", [(1, 1), (5000, 2), (3, 700)])
def test_odd_shapes_have_no_faces(each_detector, size):
    assert each_detector.detect(Image.new("RGB", size, "white")) == []


def test_weights_stay_available_for_a_worker_without_the_variable(settings):
    settings.MODELS_FOLDER = str(shared("models"))
    assert detectors.choose() == detectors.Choice("yunet-n", shared("models/yunet_n_dynamic.onnx"))
    settings.MODELS_FOLDER = ""
    assert detectors.choose().weights == settings.HOME / "models/yunet_n_dynamic.onnx"


def test_with_no_detector_the_message_says_what_to_fetch(no_weights, monkeypatch):
    monkeypatch.setattr(detectors, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"yunet_n_dynamic.onnx in a folder.*FACETALLY_MODELS"):
        detectors.choose()


def test_a_collection_is_never_cropped_with_a_second_detector(db, tmp_path, no_weights):
    collection = add_files(tmp_path, {"a.png": plain(1), "b.png": plain(2)})
    Collection.objects.update(detector="yunet-n", cropped_count=1)
    with pytest.raises(UserError, match="was cropped with yunet-n, which is not available"):
        crop_jobs.assign_detector(collection)


@needs_package
def test_a_collection_keeps_the_package_when_weights_arrive(db, tmp_path, settings):
    collection = add_files(tmp_path, {"a.png": plain(1), "b.png": plain(2)})
    Collection.objects.update(detector="yuface", cropped_count=1)
    settings.MODELS_FOLDER = str(shared("models"))
    assert crop_jobs.assign_detector(collection).name == "yuface"
