"""The two ways to crop a job's images: one by one on a core, or in batches on a device."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from corpus import detectors
from corpus.cropping import crops
from corpus.cropping.crops import Cut, Problems
from corpus.models import Collection, Image
from foundation import jobs
from foundation.errors import UserError
from foundation.jobs.worker import cores
from foundation.ml import devices

if TYPE_CHECKING:
    import numpy as np

    from corpus.detectors.base import View
    from corpus.detectors.yunet_torch import Network, Outcome
    from foundation.files.imaging import Upright

# Three rounds are in memory at once: being decoded, on the device, and being cut.
ROUND_IMAGES = 64
ROUND_PIXELS = 32_000_000

T = TypeVar("T")


@dataclass(frozen=True)
class Engine:
    kind: str
    queue: str
    span: int
    """How many ids of images a job takes."""
    description: str


CPU = Engine("crop", jobs.ORDINARY, 32, "on the CPU")
GPU = Engine("crop-batched", jobs.GPU, 1024, "on the GPU")
BATCHED_ON_CPU = Engine(GPU.kind, jobs.ORDINARY, GPU.span, "in batches on torch's CPU device")


def choose(device: str, detector: str, batched: bool = False) -> Engine:
    """`device` is what the user asked for."""
    if not detectors.runs_in_torch(detector):
        if device == "cuda" or batched:
            raise UserError(
                f"Only the detector {detectors.IN_TORCH} runs on a GPU or in batches, and this "
                f"collection's is {detector}. Use the device cpu."
            )
        return CPU
    if devices.choose(device) == "cuda":
        return GPU
    if batched:
        devices.require_extra("Cropping in batches")
    return BATCHED_ON_CPU if batched else CPU


def crop_one_by_one(collection_id: int, block: int) -> None:
    collection = Collection.objects.get(pk=collection_id)
    problems = Problems()
    # The disk's waits pass on a thread of their own, while this one searches the next images.
    with ThreadPoolExecutor(1, "storing") as disk:
        for images in crops.waiting(collection, block, CPU.span):
            detector = detectors.load(collection.detector)
            cuts: list[Cut] = []
            stored = []
            while images:
                # Half of what is left each time: few waits for the disk, and the last one short.
                half, before = max(2, len(images) // 2), len(cuts)
                some, images = images[:half], images[half:]
                for image in some:
                    try:
                        pixels = crops.pixels_of(image)
                        cuts.append(crops.cut(image, pixels, detector.detect(pixels)))
                        del pixels  # Or two large photographs would be in memory at once.
                    except Exception as error:
                        problems.note(image, error)
                stored.append(disk.submit(crops.store, cuts[before:]))
            for files in stored:
                files.result()
            crops.record(collection, cuts)
    problems.report()


@dataclass
class _Prepared:
    image: Image
    pixels: "Upright"
    views: list["View"]
    planes: list["np.ndarray"]


def crop_in_batches(collection_id: int, block: int, workers: int | None = None) -> None:
    """This thread alone touches the device and the database. Workers do the rest, a round ahead
    and a round behind. They are threads: decoding frees the interpreter, and CUDA survives no fork.
    """
    collection = Collection.objects.get(pk=collection_id)
    network = detectors.load_batched(collection.detector, jobs.device())
    problems = Problems()

    def guarded(image: Image, step: Callable[..., T], *arguments: object) -> T | None:
        try:
            return step(network, *arguments)
        except Exception as error:
            problems.note(image, error)
            return None

    def prepare(images: list[Image]) -> list[Future[_Prepared | None]]:
        return [pool.submit(guarded, image, _prepare, image) for image in images]

    def finish(ready: _Prepared, outcomes: list["Outcome"]) -> Cut | None:
        if cut := guarded(ready.image, _cut, ready, outcomes):
            crops.store([cut])  # A full disk is no fault of the image's, and ends the job.
        return cut

    def record(cutting: list[Future[Cut | None]]) -> None:
        if cuts := [cut for future in cutting if (cut := future.result())]:
            crops.record(collection, cuts)

    with ThreadPoolExecutor(workers or cores(), "cropping") as pool:
        for images in crops.waiting(collection, block, GPU.span):
            rounds = _rounds(images)
            ahead = prepare(next(rounds))
            behind: list[Future[Cut | None]] = []
            while ahead:
                current, ahead = ahead, prepare(next(rounds, []))
                ready = [one for future in current if (one := future.result())]
                outcomes = iter(network.run([planes for one in ready for planes in one.planes]))
                record(behind)
                behind = [
                    pool.submit(finish, one, [next(outcomes) for _ in one.views]) for one in ready
                ]
            record(behind)
    problems.report()


def _rounds(images: list[Image]) -> Iterator[list[Image]]:
    taken: list[Image] = []
    pixels = 0
    for image in images:
        taken.append(image)
        pixels += image.width * image.height
        if len(taken) == ROUND_IMAGES or pixels >= ROUND_PIXELS:
            yield taken
            taken, pixels = [], 0
    if taken:
        yield taken


def _prepare(network: "Network", image: Image) -> _Prepared:
    pixels = crops.pixels_of(image)
    views = network.views(pixels.size)
    return _Prepared(image, pixels, views, [view.planes(pixels) for view in views])


def _cut(network: "Network", ready: _Prepared, outcomes: list["Outcome"]) -> Cut:
    return crops.cut(ready.image, ready.pixels, network.faces(ready.views, outcomes))
