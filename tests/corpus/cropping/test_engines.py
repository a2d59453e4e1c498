"""The GPU's engine. Everything runs on torch's CPU device, and again on CUDA where there is one."""

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.utils import timezone
from numpy.testing import assert_allclose
from PIL import Image

from corpus import detectors
from corpus.cropping import crop_jobs, engines
from corpus.models import Collection
from foundation import jobs
from foundation.errors import UserError
from foundation.files import storage
from foundation.ml import devices
from foundation.models import Heartbeat, Job
from tests.support.images import add_files, crop_here, encoded, plain
from tests.support.reference import shared

torch = pytest.importorskip("torch", reason="needs the models extra")

from corpus.detectors.yunet_torch import Network  # noqa: E402

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture(autouse=True)
def weights(settings):
    settings.MODELS_FOLDER = str(shared("models"))
    loaded = detectors.load
    yield
    loaded.cache_clear()


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=[pytest.mark.gpu, needs_cuda])])
def device(request):
    return request.param


@pytest.fixture
def batches(monkeypatch):
    """The size of each batch that is tried. `fault` may raise in the device's place."""

    class Sizes(list):
        def fault(self, views):
            pass

    sizes, forward = Sizes(), Network.forward

    def watched(network, views, shape):
        sizes.append(len(views))
        sizes.fault(views)
        return forward(network, views, shape)

    monkeypatch.setattr(Network, "forward", watched)
    return sizes


def crop_batched(collection, device, thorough=False):
    engine = engines.GPU if device == "cuda" else engines.BATCHED_ON_CPU
    crop_jobs.assign_detector(collection, thorough)
    crop_jobs.queue_cropping(collection, engine)
    while job := jobs.claim(engine.job.kind, engine.job.queue):
        jobs.run(job)
    collection.refresh_from_db()
    return collection


def portraits(count):
    paths = sorted(shared("data/photos/portraits").glob("*.jpg"))[:count]
    return {path.name: path.read_bytes() for path in paths}


def boxes(collection):
    faces = collection.faces.order_by("image__sha256", "number")
    return np.array(faces.values_list("image__width", "number", "x", "y", "w", "h", "score"))


@pytest.mark.parametrize(("thorough", "every"), [(False, 25), (True, 100)])
def test_its_boxes_are_the_cpu_path_s(db, tmp_path, device, batches, monkeypatch, thorough, every):
    monkeypatch.setattr(engines, "IMAGES_PER_ROUND", 8)
    crowds = sorted(shared("data/photos/crowds").glob("*.jpg"))[::every]
    files = {path.name: path.read_bytes() for path in crowds} | portraits(3)
    with Image.open(crowds[0]) as crowd:
        files["tiled.jpg"] = encoded(crowd.resize((2400, 1700)), "JPEG")
    files["speck.png"] = plain(1)
    reference = add_files(tmp_path, files, "reference")
    crop_jobs.assign_detector(reference, thorough)
    expected = boxes(crop_here(reference))

    collection = crop_batched(add_files(tmp_path, {}), device, thorough)

    assert collection.cropped_count == len(files)
    assert collection.faceless_count == reference.faceless_count >= 1
    assert len(expected) > len(files) and max(batches) > 1
    found = boxes(collection)
    assert_allclose(found[:, :6], expected[:, :6], rtol=0, atol=1)
    assert_allclose(found[:, 6], expected[:, 6], rtol=0, atol=1e-3)
    assert all(storage.exists(face.crop) for face in collection.faces.all())


def test_a_batch_s_padding_changes_nothing_at_a_view_s_edge(device):
    random = np.random.default_rng(0)
    views = [random.integers(0, 256, (3, *size), np.uint8) for size in [(32, 96), (160, 128)]]
    alone = detectors.load("yunet-n").session
    outcomes = detectors.load_batched("yunet-n", device).run(views)
    for planes, grids in zip(views, outcomes, strict=True):
        expected = alone.run(None, {"input": planes[None].astype(np.float32)})
        for grid, cells in zip(grids, expected, strict=True):
            assert_allclose(grid, cells[0], atol=1e-3)


def test_a_batch_that_runs_out_of_memory_is_halved(db, tmp_path, device, batches):
    def room_for_two(views):
        if len(views) > 2:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    batches.fault = room_for_two
    network = detectors.load_batched("yunet-n", device)
    network.batch_pixels = 8 * 160 * 160
    views = [np.full((3, 32, 32), 20 * shade, np.uint8) for shade in range(12)]

    outcomes = network.run(views)

    assert batches == [
        8,
        4,
        2,
        2,
        4,
        2,
        2,
        2,
        2,
    ]  # The last four start at the size that fits.
    for planes, grids in zip(views, outcomes, strict=True):
        assert_allclose(grids[0], network.run([planes])[0][0], atol=1e-4)
    assert crop_batched(add_files(tmp_path, portraits(5)), device).face_count == 5


@pytest.mark.gpu
@needs_cuda
def test_a_real_shortage_of_gpu_memory_is_survived(batches):
    network = detectors.load_batched("yunet-n", "cuda")
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(2e8 / torch.cuda.mem_get_info()[1])
    try:
        outcomes = network.run([np.zeros((3, 480, 640), np.uint8)] * 32)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert batches[:2] == [32, 16]
    assert not any(isinstance(outcome, str) for outcome in outcomes)


@pytest.mark.parametrize(
    ("error", "reason"),
    [(torch.OutOfMemoryError(), "the device ran out of memory"), (RuntimeError("No.\nMore"), "No")],
)
def test_a_bad_image_fails_alone(db, tmp_path, device, batches, error, reason):
    def refuse_white(views):
        if any(planes[:, :64, :64].min() == 255 for planes in views):
            raise error

    batches.fault = refuse_white
    white = encoded(Image.new("RGB", (225, 275), "white"))
    bad = {"white.png": white, "lost.png": plain(1), "torn.png": plain(2)}
    collection = add_files(tmp_path, portraits(5) | bad)
    default_storage.delete(collection.images.get(occurrences__file="lost.png").stored_name)
    storage.put(collection.images.get(occurrences__file="torn.png").stored_name, plain(2)[:50])

    crop_batched(collection, device)

    assert (collection.cropped_count, collection.face_count) == (5, 5)
    errors = " ".join(crop_jobs.job_errors(collection))
    assert f"white.png could not be searched: {reason}." in errors
    assert "lost.png is missing" in errors
    assert "torn.png could not be searched: damaged" in errors


def test_a_device_that_has_stopped_ends_the_worker_and_keeps_the_job(
    db, tmp_path, batches, monkeypatch
):
    def stopped(*arguments, **options):
        raise RuntimeError("CUDA error: unspecified launch failure")

    batches.fault = stopped
    monkeypatch.setattr(torch, "ones", stopped)
    with pytest.raises(SystemExit, match="the GPU has stopped working"):
        crop_batched(add_files(tmp_path, portraits(1)), "cpu")
    assert Job.objects.get().state == "running"


def test_tf32_is_off_while_the_network_runs(device, monkeypatch):
    allowed, convolve = set(), torch.nn.functional.conv2d

    def watched(*arguments, **options):
        allowed.add(torch.backends.cudnn.allow_tf32)
        return convolve(*arguments, **options)

    monkeypatch.setattr(torch.nn.functional, "conv2d", watched)
    detectors.load_batched("yunet-n", device).run([np.zeros((3, 32, 32), np.uint8)])
    assert allowed == {False}


@pytest.mark.parametrize(
    ("has_gpu", "asked", "detector", "engine"),
    [
        (True, "auto", "yunet-n-thorough", engines.GPU),
        (True, "cuda", "yunet-n", engines.GPU),
        (True, "cpu", "yunet-n", engines.CPU),
        (True, "auto", "yuface", engines.CPU),
        (False, "auto", "yunet-n", engines.CPU),
    ],
)
def test_the_best_device_is_chosen(monkeypatch, has_gpu, asked, detector, engine):
    monkeypatch.setattr(devices, "may_have_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_gpu)
    assert engines.choose(asked, detector) == engine


def test_a_gpu_that_is_missing_is_rejected_in_plain_words(tmp_path, command, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    add_files(tmp_path, {"a.png": plain(1)})
    for arguments in ["images", "crop", "photos", "--device=cuda"], ["worker", "--queue=gpu"]:
        with pytest.raises(UserError, match="finds no CUDA device"):
            command(*arguments)
    with pytest.raises(UserError, match="Only the detector yunet-n runs on a GPU"):
        engines.choose("cuda", "yuface")


def run_ordinary_jobs():
    while job := jobs.claim():
        jobs.run(job)


def test_the_console_uses_a_gpu_only_while_a_worker_serves_it(db, tmp_path):
    collection = add_files(tmp_path, portraits(2))
    jobs.announce_gpu()
    crop_jobs.start(collection)
    run_ordinary_jobs()
    assert set(Job.objects.values_list("kind", "queue")) == {("crop-batched", "gpu")}
    assert (crop_jobs.is_cropping(collection), crop_jobs.job_errors(collection)) == (True, [])

    Heartbeat.objects.update(expires_at=timezone.now())
    assert not crop_jobs.is_cropping(collection)
    assert crop_jobs.job_errors(collection) == [crop_jobs.NO_GPU_WORKER]

    crop_jobs.start(collection)
    run_ordinary_jobs()
    assert Collection.objects.get().face_count == 2
    assert not Job.objects.exists()


def test_another_detector_s_collection_stays_off_the_gpu(db, tmp_path, detector, monkeypatch):
    monkeypatch.setattr(detectors, "choose", lambda name: detectors.Choice("yuface", None))
    jobs.announce_gpu()
    crop_jobs.start(add_files(tmp_path, {"a.png": plain(1)}))
    run_ordinary_jobs()
    assert Collection.objects.get().face_count == 1
