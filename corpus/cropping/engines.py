"""The two ways to crop a job's images: one by one on a core, or in batches on a device."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

from corpus import detectors
from corpus.cropping import crops
from corpus.cropping.crops import CropErrors, CroppedImage
from corpus.models import Collection, Image
from foundation import jobs
from foundation.errors import UserError
from foundation.ml import devices
from foundation.subprocesses import count_cores

if TYPE_CHECKING:
    import numpy as np

    from corpus.detectors.base import View
    from corpus.detectors.yunet_torch import Outcome
    from foundation.files.imaging import UprightImage

# Three rounds are in memory at once: being decoded, on the device, and being cut.
IMAGES_PER_ROUND = 64
PIXELS_PER_ROUND = 32_000_000

OWNER = jobs.Owner("collection_id", Collection)


@dataclass(frozen=True)
class Engine:
    job: jobs.JobType[...]
    span: int
    """The size of the range of image ids that one job takes."""
    description: str


@jobs.job("crop", "Cropping", OWNER)
def crop_one_by_one(collection_id: int, block: int) -> None:
    collection = Collection.objects.get(pk=collection_id)
    errors = CropErrors()
    # A second thread waits for the disk while this one searches the next images.
    with ThreadPoolExecutor(1, "storing") as disk:
        for images in crops.uncropped_batches(collection, block, CPU.span):
            detector = detectors.load(collection.detector)
            results: list[CroppedImage] = []
            stored = []
            while images:
                # Half of what is left each time: few waits for the disk, and the last one short.
                half, before = max(2, len(images) // 2), len(results)
                batch, images = images[:half], images[half:]
                for image in batch:
                    with errors.catching(image):
                        pixels = crops.load_pixels(image)
                        results.append(crops.cut_faces(image, pixels, detector.detect(pixels)))
                        del pixels  # Or two large photographs would be in memory at once.
                stored.append(disk.submit(crops.store_crops, results[before:]))
            for files in stored:
                files.result()
            crops.record_faces(collection, results)
    errors.raise_if_any()


@dataclass
class _DecodedImage:
    image: Image
    pixels: "UprightImage"
    views: list["View"]
    planes: list["np.ndarray"]


@jobs.job("crop-batched", "Cropping", OWNER)
def crop_in_batches(collection_id: int, block: int, workers: int | None = None) -> None:
    """Only this thread uses the device and the database. A pool decodes the next round and cuts
    the previous one. It uses threads: decoding releases the GIL, and CUDA does not survive a fork.
    """
    collection = Collection.objects.get(pk=collection_id)
    network = detectors.load_batched(collection.detector, jobs.current_device())
    errors = CropErrors()

    def decode(image: Image) -> _DecodedImage | None:
        with errors.catching(image):
            pixels = crops.load_pixels(image)
            views = network.views(pixels.size)
            return _DecodedImage(image, pixels, views, [view.planes(pixels) for view in views])
        return None

    def prepare(images: list[Image]) -> list[Future[_DecodedImage | None]]:
        return [pool.submit(decode, image) for image in images]

    def finish(ready: _DecodedImage, outcomes: list["Outcome"]) -> CroppedImage | None:
        result = None
        with errors.catching(ready.image):
            result = crops.cut_faces(
                ready.image, ready.pixels, network.faces(ready.views, outcomes)
            )
        if result:
            crops.store_crops([result])  # A full disk is not the image's fault, and ends the job.
        return result

    def record(cutting: list[Future[CroppedImage | None]]) -> None:
        if results := [cut for future in cutting if (cut := future.result())]:
            crops.record_faces(collection, results)

    with ThreadPoolExecutor(workers or count_cores(), "cropping") as pool:
        for images in crops.uncropped_batches(collection, block, GPU.span):
            rounds = _split_into_rounds(images)
            ahead = prepare(next(rounds))
            behind: list[Future[CroppedImage | None]] = []
            while ahead:
                current, ahead = ahead, prepare(next(rounds, []))
                ready = [decoded for future in current if (decoded := future.result())]
                outcomes = iter(network.run([view for item in ready for view in item.planes]))
                record(behind)
                behind = [
                    pool.submit(finish, decoded, [next(outcomes) for _ in decoded.views])
                    for decoded in ready
                ]
            record(behind)
    errors.raise_if_any()


CPU = Engine(crop_one_by_one, 32, "on the CPU")
GPU = Engine(crop_in_batches.using(queue=jobs.GPU), 1024, "on the GPU")
BATCHED_ON_CPU = Engine(crop_in_batches, GPU.span, "in batches on torch's CPU device")


def choose(device: str, detector: str, batched: bool = False) -> Engine:
    """`device` is what the user asked for."""
    if not detectors.runs_in_torch(detector):
        if device == "cuda" or batched:
            raise UserError(
                f"Only the detector {detectors.IN_TORCH} runs on a GPU or in batches, and this "
                f"collection's is {detector}. Use the device cpu."
            )
        return CPU
    if devices.choose_device(device) == "cuda":
        return GPU
    if batched:
        devices.require_extra("Cropping in batches")
    return BATCHED_ON_CPU if batched else CPU


def _split_into_rounds(images: list[Image]) -> Iterator[list[Image]]:
    taken: list[Image] = []
    pixels = 0
    for image in images:
        taken.append(image)
        pixels += image.width * image.height
        if len(taken) == IMAGES_PER_ROUND or pixels >= PIXELS_PER_ROUND:
            yield taken
            taken, pixels = [], 0
    if taken:
        yield taken
