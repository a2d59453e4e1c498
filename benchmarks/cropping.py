"""Accuracy and speed of `images add` and `images crop`, for each detector.

python -m benchmarks.cropping PHOTOS MODELS [--mosaics]

PHOTOS also holds boxes.csv and ignore.csv (file,x,y,w,h). MODELS holds both files of weights.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

from PIL import Image

from benchmarks import face_scores
from benchmarks.face_scores import Boxes
from benchmarks.support import MANAGE, machine
from corpus.detectors import PACKAGE, WEIGHTS

TILE_WIDTH, TILE_HEIGHT, TILES_A_SIDE = 1024, 800, 3


def timed(folder: Path, *arguments: str | Path) -> tuple[float, float]:
    """Seconds on the clock and of CPU, start-up and workers included."""
    environment = {
        **os.environ,
        "FACETALLY_HOME": str(folder / "home"),
        "FACETALLY_MODELS": str(folder / "models"),
        "FACETALLY_OFFLINE": "1",
    }
    start, cpu = time.perf_counter(), sum(os.times()[2:4])
    command = [sys.executable, MANAGE, *arguments]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start, sum(os.times()[2:4]) - cpu


def measure(name: str, photos: Path, models: Path, marked: Boxes, ignored: Boxes) -> str:
    images = len(list(photos.glob("*.jpg")))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "models").mkdir()
        if name in WEIGHTS:
            shutil.copy(models / WEIGHTS[name].name, folder / "models")
        timed(folder, "signin")  # Creates the database, which is no part of adding.
        times = [
            timed(folder, "images", "add", "photos", photos),
            timed(folder, "images", "crop", "photos"),
        ]
        timed(folder, "export", "photos", "faces", "-o", folder / "faces.csv")
        scores = face_scores.score(face_scores.read_boxes(folder / "faces.csv"), marked, ignored)
    add, crop = (
        f"{clock:.1f} s, {1000 * cpu / images:.0f} ms CPU an image" for clock, cpu in times
    )
    return (
        f"{name}: {images} images, {scores.faces} faces, precision {scores.precision:.3f}, "
        f"recall {scores.recall:.3f}; add {add}; crop {crop}"
    )


def make_mosaics(photos: Path, folder: Path, *markings: Boxes) -> list[Boxes]:
    """Large photographs with small faces: nine tiles each. Returns the markings, moved."""
    tiles = [(path.name, Image.open(path).copy()) for path in sorted(photos.glob("*.jpg"))]
    tiles = [(n, one) for n, one in tiles if one.width <= TILE_WIDTH and one.height <= TILE_HEIGHT]
    each = TILES_A_SIDE**2
    moved: list[dict[str, list[face_scores.Box]]] = [{} for _ in markings]
    for number in range(len(tiles) // each):
        file = f"{number}.jpg"
        mosaic = Image.new("RGB", (TILE_WIDTH * TILES_A_SIDE, TILE_HEIGHT * TILES_A_SIDE))
        for place, (name, tile) in enumerate(tiles[number * each :][:each]):
            x, y = place % TILES_A_SIDE * TILE_WIDTH, place // TILES_A_SIDE * TILE_HEIGHT
            mosaic.paste(tile, (x, y))
            for old, new in zip(markings, moved, strict=True):
                boxes = [box._replace(x=box.x + x, y=box.y + y) for box in old.get(name, [])]
                new.setdefault(file, []).extend(boxes)
        mosaic.save(folder / file, quality=92)
    return list(moved)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("models", type=Path)
    parser.add_argument("--mosaics", action="store_true", help="tile them into large photographs")
    options = parser.parse_args()
    photos = options.photos
    markings = [face_scores.read_boxes(photos / name) for name in ("boxes.csv", "ignore.csv")]
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        if options.mosaics:
            photos, markings = Path(scratch), make_mosaics(photos, Path(scratch), *markings)
        for name in [*WEIGHTS, *([PACKAGE] if find_spec(PACKAGE) else [])]:
            print(measure(name, photos, options.models, *markings), flush=True)


if __name__ == "__main__":
    main()
