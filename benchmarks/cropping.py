"""The whole of `images crop`, beside a plain OpenCV loop and beside decoding alone.

python -m benchmarks.cropping PHOTOS MODELS [--images 2000] [--device cpu cuda] [--workers N]
    [--thorough] [--batched] [--keep DIR]

PHOTOS holds JPEGs, in any folders. MODELS holds yunet_n_dynamic.onnx. Each device crops the same
images afresh, and its faces are compared with the first's.
"""

import argparse
import csv
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from PIL import Image, ImageOps

from benchmarks import support
from corpus.detectors import WEIGHTS
from foundation.ml import devices
from foundation.subprocesses import count_cores

IMAGES_ON_ONE_THREAD = 2000
Faces = dict[tuple[int, int], tuple[float, ...]]
"""The box and the score, by image and number."""


@dataclass
class Run:
    said: str
    seconds: float
    cpu: float
    peak_mb: float
    """Of the largest process."""
    samples_mb: list[float]
    """Of all the processes together, as time went by."""


def timed(folder: Path, *arguments: str | Path) -> Run:
    """A command as a user runs it, start-up and workers included."""
    environment = {
        **support.environment(folder / "home"),
        "FACETALLY_MODELS": str(folder / "models"),
        "FACETALLY_OFFLINE": "1",
    }
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installation has its bytecode.
    command = [sys.executable, support.MANAGE, *arguments]
    samples: list[float] = []
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        child = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            if time.perf_counter() - start > len(samples) / 2:
                samples.append(_resident_mb(child.pid))
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        _, child.returncode, usage = ended
        output.seek(0)
        said = output.read()
    if child.returncode:
        sys.exit(said)
    return Run(said, seconds, usage.ru_utime + usage.ru_stime, support.peak_mb(usage), samples)


def _resident_mb(pid: int) -> float:
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        return sum(one.memory_info().rss for one in [parent, *parent.children()]) / 1e6
    return 0


def derive(photos: Path, folder: Path, count: int) -> list[Path]:
    """Distinct files: each pass over the photographs trims more, and every other one mirrors."""
    originals = sorted(photos.rglob("*.jpg"))
    paths = [folder / f"{number}.jpg" for number in range(count)]
    folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(count_cores()) as pool:
        shares = [paths[place :: len(originals)] for place in range(len(originals))]
        list(pool.map(_vary, originals, shares))
    return paths


def _vary(original: Path, paths: list[Path]) -> None:
    with Image.open(original) as photo:
        for turn, path in enumerate(paths):
            if not path.exists():
                trimmed = photo.convert("RGB").crop((turn, turn, *photo.size))
                (ImageOps.mirror(trimmed) if turn % 2 else trimmed).save(path, quality=90)


def plain_loop(paths: list[Path], weights: Path, folder: Path) -> int:
    """What one would write without Facetally: the same weights, threshold, size and crops.

    It has no database, and never waits for the disk. Returns the number of faces.
    """
    import cv2

    cv2.setNumThreads(1)
    detector = cv2.FaceDetectorYN.create(str(weights), "", (640, 640), 0.7, 0.3)
    rows = []
    for path in paths:
        image = cv2.imread(str(path))
        assert image is not None
        scale = min(1, 640 / max(image.shape))
        small = cv2.resize(image, None, fx=scale, fy=scale) if scale < 1 else image
        detector.setInputSize((small.shape[1], small.shape[0]))
        faces = detector.detect(small)[1]
        for number, face in enumerate([] if faces is None else faces):
            x, y, w, h = face[:4] / scale
            reach = 0.8 * max(w, h)
            left, top = max(0, int(x + w / 2 - reach)), max(0, int(y + h / 2 - reach))
            crop = image[top : int(y + h / 2 + reach), left : int(x + w / 2 + reach)]
            name = str(folder / f"{path.stem}-{number}.jpg")
            cv2.imwrite(name, crop, [cv2.IMWRITE_JPEG_QUALITY, 90])
            rows.append([path.name, x, y, w, h, face[-1]])
    with (folder / "faces.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return len(rows)


def add(paths: list[Path], weights: Path, folder: Path) -> Run:
    for name in ("models", "files"):
        (folder / name).mkdir()
    shutil.copy(weights, folder / "models")
    for path in paths:
        (folder / "files" / path.name).symlink_to(path.resolve())
    added = timed(folder, "images", "add", "photos", folder / "files")
    if f"Added {len(paths):,} images" not in added.said:
        sys.exit(f"The files are not all distinct. {added.said}")
    return added


def uncropped_copy(folder: Path) -> Path:
    """Of the folder that `add` filled. The images are linked, since nothing changes them."""

    def link_or_copy(source: str, target: str) -> None:
        (shutil.copy if ".sqlite3" in source else os.link)(source, target)

    copy = Path(tempfile.mkdtemp(dir=folder))
    for name in ("home", "models"):
        shutil.copytree(folder / name, copy / name, copy_function=link_or_copy)
    os.sync()
    return copy


def faces_in(folder: Path) -> Faces:
    with closing(sqlite3.connect(folder / "home" / "facetally.sqlite3")) as database:
        rows = database.execute("SELECT image_id, number, x, y, w, h, score FROM corpus_face")
        return {row[:2]: row[2:] for row in rows}


def agreement(first: Faces, other: Faces) -> str:
    recounted = {image for image, _ in first.keys() ^ other.keys()}
    gaps = [
        [abs(a - b) for a, b in zip(face, other[key], strict=True)]
        for key, face in first.items()
        if key[0] not in recounted
    ]
    pixels = [max(gap[:4]) for gap in gaps]
    return (
        f"{len(recounted)} images have another count of faces. Of {len(gaps):,} boxes, "
        f"{sum(map(bool, pixels))} differ, by at most {max(pixels, default=0)} px; "
        f"scores by at most {max((gap[4] for gap in gaps), default=0):.4f}."
    )


def rate(title: str, images: int, seconds: float) -> str:
    return f"{title}: {seconds:.1f} s, {images / seconds:.0f} images/s"


def report(crop: Run, images: int) -> None:
    said = crop.said.strip().splitlines()
    print(said[0], said[-1], sep="\n")
    print(
        rate(f"images crop, {count_cores()} cores, {crop.cpu:.1f} s of CPU", images, crop.seconds)
    )
    ends = [len(crop.samples_mb) * part // 4 for part in range(1, 5)]
    quarters = ", ".join(f"{max(crop.samples_mb[:end], default=0):.0f}" for end in ends)
    print(f"Largest process: {crop.peak_mb:.0f} MB. All, by each quarter's end: {quarters}")


def on_one_thread(paths: list[Path], weights: Path, folder: Path) -> None:
    import cv2

    cv2.setNumThreads(1)
    start = time.perf_counter()
    for path in paths:
        cv2.imread(str(path))
    print(rate("Decoding alone, one thread", len(paths), time.perf_counter() - start))
    folder.mkdir()
    start = time.perf_counter()
    faces = plain_loop(paths, weights, folder)
    seconds = time.perf_counter() - start
    print(rate(f"Plain loop, one thread, {faces:,} faces", len(paths), seconds))


def network_alone(paths: list[Path], weights: Path) -> None:
    """From shrunk images in memory to grids of cells in memory, the copies included."""
    with support.scratch_home():
        from corpus.cropping.engines import IMAGES_PER_ROUND
        from corpus.detectors.yunet_torch import Network

        network = Network(weights, "cuda")
        photos = (Image.open(path).convert("RGB") for path in paths)
        images = [[view.planes(one) for view in network.views(one.size)] for one in photos]
        seconds = []
        for _ in range(4):  # The first warms the device up.
            start = time.perf_counter()
            for first in range(0, len(images), IMAGES_PER_ROUND):
                network.run([one for views in images[first:][:IMAGES_PER_ROUND] for one in views])
            seconds.append(time.perf_counter() - start)
    print(rate("The network alone, on the GPU", len(paths), sorted(seconds[1:])[1]))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("--images", type=int, default=2000)
    parser.add_argument("--device", choices=devices.CHOICES, nargs="+", default=["cpu"])
    parser.add_argument("--workers", type=int)
    parser.add_argument("--thorough", action="store_true")
    parser.add_argument("--batched", action="store_true", help="the GPU's code, on any device")
    parser.add_argument("--keep", type=Path, help="keeps the derived files, for the next run")
    asked = parser.parse_args()
    options = [f"--{name}" for name in ("thorough", "batched") if getattr(asked, name)]
    options += [f"--workers={asked.workers}"] if asked.workers else []
    weights = asked.models / WEIGHTS["yunet-n"].name
    print(support.machine())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        paths = derive(asked.photos, asked.keep or folder / "derived", asked.images)
        print(rate("images add", len(paths), add(paths, weights, folder).seconds))
        copies = [uncropped_copy(folder) for _ in asked.device]
        for device, copy in zip(asked.device, copies, strict=True):
            crop = timed(copy, "images", "crop", "photos", f"--device={device}", *options)
            report(crop, len(paths))
            if copy != copies[0]:
                print(agreement(faces_in(copies[0]), faces_in(copy)))
        # These come last: a child's peak memory starts from its parent's.
        on_one_thread(paths[:IMAGES_ON_ONE_THREAD], weights, folder / "plain")
        if "cuda" in asked.device:
            network_alone(paths[:IMAGES_ON_ONE_THREAD], weights)


if __name__ == "__main__":
    main()
