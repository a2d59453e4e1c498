"""The whole of `images crop`, beside a plain OpenCV loop and beside decoding alone.

python -m benchmarks.cropping PHOTOS MODELS [--images 2000] [--device cpu] [--batched] [--keep DIR]

PHOTOS holds JPEGs, in any folders. MODELS holds yunet_n_dynamic.onnx.
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from PIL import Image, ImageOps

from benchmarks import support
from corpus.detectors import WEIGHTS
from foundation.jobs.worker import cores
from foundation.ml import devices


@dataclass
class Run:
    said: str
    seconds: float
    cpu: float
    peak_mb: float
    """Of the largest process."""
    samples_mb: list[float]
    """The same, as time went by."""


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
                samples.append(_largest_mb(child.pid))
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        _, child.returncode, usage = ended
        output.seek(0)
        said = output.read()
    if child.returncode:
        sys.exit(said)
    return Run(said, seconds, usage.ru_utime + usage.ru_stime, support.peak_mb(usage), samples)


def _largest_mb(pid: int) -> float:
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        return max(one.memory_info().rss for one in [parent, *parent.children()]) / 1e6
    return 0


def derive(photos: Path, folder: Path, count: int) -> list[Path]:
    """Distinct files: each pass over the photographs trims more, and every other one mirrors."""
    originals = sorted(photos.rglob("*.jpg"))
    paths = [folder / f"{number}.jpg" for number in range(count)]
    folder.mkdir(parents=True, exist_ok=True)
    for number, path in enumerate(paths):
        if not path.exists():
            turn, place = divmod(number, len(originals))
            with Image.open(originals[place]) as photo:
                trimmed = photo.convert("RGB").crop((turn, turn, *photo.size))
            (ImageOps.mirror(trimmed) if turn % 2 else trimmed).save(path, quality=90)
    return paths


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


def compare(paths: list[Path], weights: Path, folder: Path, options: list[str]) -> None:
    for name in ("models", "plain", "files"):
        (folder / name).mkdir()
    shutil.copy(weights, folder / "models")
    for path in paths:
        (folder / "files" / path.name).symlink_to(path.resolve())
    added = timed(folder, "images", "add", "photos", folder / "files")
    if f"Added {len(paths):,} images" not in added.said:
        sys.exit(f"The files are not all distinct. {added.said}")
    crop = timed(folder, "images", "crop", "photos", *options)

    import cv2  # Only now: a child's peak memory starts from its parent's.

    cv2.setNumThreads(1)
    start = time.perf_counter()
    for path in paths:
        cv2.imread(str(path))
    decoding = time.perf_counter() - start
    start = time.perf_counter()
    faces = plain_loop(paths, weights, folder / "plain")
    plain = time.perf_counter() - start

    def line(title: str, seconds: float) -> str:
        return f"{title}: {seconds:.1f} s, {len(paths) / seconds:.0f} images/s"

    said = crop.said.strip().splitlines()
    print(said[0], said[-1], sep="\n")
    print(line("images add", added.seconds))
    print(line("Decoding alone, one thread", decoding))
    print(line("Plain loop, one thread", plain) + f", {faces:,} faces")
    print(line(f"images crop, {cores()} cores", crop.seconds) + f", {crop.cpu:.1f} s of CPU")
    print(f"It is {plain / crop.seconds:.2f} times as fast as the plain loop,")
    print(f"and takes {crop.cpu / decoding:.1f} times the CPU of decoding alone.")
    ends = [len(crop.samples_mb) * part // 4 for part in range(1, 5)]
    quarters = ", ".join(f"{max(crop.samples_mb[:end], default=0):.0f}" for end in ends)
    print(f"Largest process: {crop.peak_mb:.0f} MB at its peak; by each quarter's end {quarters}")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("--images", type=int, default=2000)
    parser.add_argument("--device", choices=devices.CHOICES, default="cpu")
    parser.add_argument("--batched", action="store_true", help="the GPU's code, on any device")
    parser.add_argument("--keep", type=Path, help="keeps the derived files, for the next run")
    asked = parser.parse_args()
    options = ["--device", asked.device, *(["--batched"] if asked.batched else [])]
    print(support.machine())
    with tempfile.TemporaryDirectory() as scratch:
        paths = derive(asked.photos, asked.keep or Path(scratch, "derived"), asked.images)
        compare(paths, asked.models / WEIGHTS["yunet-n"].name, Path(scratch), options)


if __name__ == "__main__":
    main()
