"""What the detectors share: the looks that they take at an image, and how those are joined."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise, product
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from PIL import Image

if TYPE_CHECKING:
    from foundation.files.imaging import Edges, Upright

# A detector's `long_side` is tuned for photographs of about this size.
USUAL_SIDE = 1024
CLOSE_UP_SIDE = 320
CLOSE_UP_SHARE = 0.3
"""A face this high, as a share of the image's long side, is a close-up."""
LARGE_SIDE = 1600
"""A longer image is searched again, less shrunk, for faces under SMALL_SHARE of its long side."""
SMALL_SHARE = 0.1
FINE_SIDE = 1920
FINEST_SIDE = 3 * FINE_SIDE
WORTH_A_LOOK = 1.2
"""A thorough search looks again only at this many times the size of its last look, or more."""
OVERLAP_THRESHOLD = 0.3
GRAIN = 32
"""The network halves its input five times."""
# The network's memory grows with its input, so a larger look is taken in overlapping tiles.
TILE_PIXELS = 1_100_000
TILE_MARGIN = 128

cv2.setNumThreads(1)  # Every core has a process or a thread of its own.


class Box(NamedTuple):
    x: float
    y: float
    w: float
    h: float
    score: float

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    def holds_centre_of(self, other: "Box") -> bool:
        x, y = other.centre
        return self.x <= x <= self.x + self.w and self.y <= y <= self.y + self.h


class Look(NamedTuple):
    scale: float
    under: float
    """It is for faces under this height. Larger ones are left to the looks before it."""


class View(NamedTuple):
    """A look at the whole image, or at one tile of it."""

    look: Look
    region: "Edges"
    core: "Edges"
    """A face whose centre lies outside this may be cut, and belongs to the next tile."""

    @property
    def size(self) -> tuple[int, int]:
        left, top, right, bottom = self.region
        scale = self.look.scale
        return max(1, round((right - left) * scale)), max(1, round((bottom - top) * scale))

    def planes(self, image: "Upright") -> np.ndarray:
        """The network's input: blue, green and red planes of bytes, padded with black."""
        width, height = self.size
        # Bilinear shrinking skips pixels past a factor of two, so whole blocks are averaged first.
        if (factor := int(1 / self.look.scale)) > 1:
            image = image.reduce(factor, self.region)
        elif self.region != (0, 0, *image.size) or not isinstance(image, Image.Image):
            image = image.crop(self.region)
        # Pillow holds four bytes a pixel, and hands them over quickest as they are.
        pixels: np.ndarray = np.frombuffer(image.tobytes("raw", "RGBX"), np.uint8)
        pixels = pixels.reshape(image.height, image.width, 4)
        if image.size != (width, height):
            pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)
        planes = np.zeros((3, rounded_up(height, GRAIN), rounded_up(width, GRAIN)), np.uint8)
        for plane, values in zip(planes, cv2.split(pixels)[2::-1], strict=True):
            plane[:height, :width] = values
        return planes

    def placed(self, boxes: list[Box]) -> list[Box]:
        """Those of its boxes that are its own, in the image's pixels."""
        left, top, right, bottom = self.region
        across, down = (right - left) / self.size[0], (bottom - top) / self.size[1]
        moved = [
            Box(left + x * across, top + y * down, w * across, h * down, score)
            for x, y, w, h, score in boxes
        ]
        left, top, right, bottom = self.core
        core = Box(left, top, right - left, bottom - top, 0)
        return [box for box in moved if core.holds_centre_of(box)]


class Search:
    """Collections record a detector by name, so other settings need another name."""

    long_side: int
    threshold = 0.7
    thorough = False

    def views(self, size: tuple[int, int]) -> list[View]:
        return [view for look in self._looks(max(size)) for view in _tiles(look, *size)]

    def _looks(self, side: int) -> Iterator[Look]:
        """From the coarsest."""
        last = min(self.long_side, side)
        # Past 640 px YuNet misses a close-up, or finds it in pieces, so look from afar first.
        if last > 640:
            yield Look(CLOSE_UP_SIDE / side, side)
        yield Look(last / side, CLOSE_UP_SHARE * side)
        if self.thorough:
            for most, share in (FINE_SIDE, SMALL_SHARE), (FINEST_SIDE, SMALL_SHARE / 3):
                if min(most, side) >= last * WORTH_A_LOOK:
                    last = min(most, side)
                    yield Look(last / side, share * side)
        elif side > LARGE_SIDE:
            finer = min(FINE_SIDE, side * self.long_side // USUAL_SIDE)
            yield Look(finer / side, SMALL_SHARE * side)


class Detector(Search, ABC):
    """Searches one image at a time."""

    @abstractmethod
    def __init__(self, weights: Path | None) -> None: ...

    @abstractmethod
    def detect_shrunk(self, planes: np.ndarray) -> list[Box]: ...

    def detect(self, image: "Upright") -> list[Box]:
        """Boxes in an RGB image's own pixels, from the left."""
        views = self.views(image.size)
        return joined((view, self.detect_shrunk(view.planes(image))) for view in views)


def joined(seen: Iterable[tuple[View, list[Box]]]) -> list[Box]:
    """Large faces from the coarser looks, and whatever lies outside them from each finer one."""
    tiles_of: dict[Look, list[list[Box]]] = defaultdict(list)
    for view, boxes in seen:
        tiles_of[view.look].append(view.placed(boxes))
    found: list[Box] = []
    for look, tiles in tiles_of.items():
        fine = [box for tile in tiles for box in tile]
        if len(tiles) > 1:
            fine = [fine[index] for index in surest(np.array(fine).reshape(-1, 5))]
        large = [box for box in found if box.h >= look.under]
        found = large + [box for box in fine if not any(one.holds_centre_of(box) for one in large)]
    return sorted(found)


def surest(boxes: np.ndarray) -> list[int]:
    """The rows that no surer row overlaps."""
    kept = cv2.dnn.NMSBoxes(boxes[:, :4].tolist(), boxes[:, 4].tolist(), 0, OVERLAP_THRESHOLD)
    return list(kept)


def rounded_up(length: int, step: int) -> int:
    return -(-length // step) * step


def _tiles(look: Look, width: int, height: int) -> Iterator[View]:
    columns = rows = 1
    while width * height * look.scale**2 > TILE_PIXELS * columns * rows:
        if width / columns > height / rows:
            columns += 1
        else:
            rows += 1
    xs = [width * column // columns for column in range(columns + 1)]
    ys = [height * row // rows for row in range(rows + 1)]
    margin = round(TILE_MARGIN / look.scale)
    slack = margin // 4  # Two tiles may disagree on which side of their border a centre lies.
    for (top, bottom), (left, right) in product(pairwise(ys), pairwise(xs)):
        corner = max(0, left - margin), max(0, top - margin)
        region = (*corner, min(width, right + margin), min(height, bottom + margin))
        yield View(look, region, (left - slack, top - slack, right + slack, bottom + slack))
