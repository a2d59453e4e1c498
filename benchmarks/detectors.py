"""Accuracy and cost of `images crop`, for each detector and setting.

python -m benchmarks.detectors PHOTOS MODELS [--mosaics] [--only NAME...]

PHOTOS also holds boxes.csv and ignore.csv (file,x,y,w,h). MODELS holds both files of weights.
"""

import argparse
import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path

from PIL import Image

from benchmarks import face_scores
from benchmarks.cropping import timed
from benchmarks.face_scores import Boxes
from benchmarks.support import machine
from corpus.detectors import PACKAGE, THOROUGH, WEIGHTS

TILE_WIDTH, TILE_HEIGHT, TILES_A_SIDE = 1024, 800, 3


def measure(name: str, photos: Path, models: Path, marked: Boxes, ignored: Boxes) -> str:
    images = len(list(photos.glob("*.jpg")))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "models").mkdir()
        if weights := WEIGHTS.get(name.removesuffix(THOROUGH)):
            shutil.copy(models / weights.name, folder / "models")
        timed(folder, "images", "add", "photos", photos)
        setting = ["--thorough"] if name.endswith(THOROUGH) else []
        crop = timed(folder, "images", "crop", "photos", "--device", "cpu", *setting)
        timed(folder, "export", "photos", "faces", "-o", folder / "faces.csv")
        scores = face_scores.score(face_scores.read_boxes(folder / "faces.csv"), marked, ignored)
    return (
        f"{name}: {images} images, {scores.faces} faces, precision {scores.precision:.3f}, "
        f"recall {scores.recall:.3f}; {1000 * crop.cpu / images:.0f} ms CPU an image, "
        f"at most {crop.peak_mb:.0f} MB a process"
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
    names = [*WEIGHTS, "yunet-n" + THOROUGH, *([PACKAGE] if find_spec(PACKAGE) else [])]
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    photos = options.photos
    markings = [face_scores.read_boxes(photos / name) for name in ("boxes.csv", "ignore.csv")]
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        if options.mosaics:
            photos, markings = Path(scratch), make_mosaics(photos, Path(scratch), *markings)
        for name in options.only:
            print(measure(name, photos, options.models, *markings), flush=True)


if __name__ == "__main__":
    main()
