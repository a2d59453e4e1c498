"""What the detectors share: their passes over an image at several scales, and merging the boxes."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise, product
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from PIL import Image

if TYPE_CHECKING:
    from foundation.files.imaging import Edges, UprightImage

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
MIN_SCALE_STEP = 1.2
"""A thorough search adds a pass only at this many times the size of the last, or more."""
OVERLAP_THRESHOLD = 0.3
SIZE_MULTIPLE = 32
"""The network halves its input five times."""
# The network's memory grows with its input, so a larger pass runs in overlapping tiles.
TILE_PIXELS = 1_100_000
TILE_MARGIN = 128

cv2.setNumThreads(1)  # Each core already has its own process or thread.


class Box(NamedTuple):
    x: float
    y: float
    w: float
    h: float
    score: float

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    def contains_centre_of(self, other: "Box") -> bool:
        x, y = other.centre
        return self.x <= x <= self.x + self.w and self.y <= y <= self.y + self.h


class SearchPass(NamedTuple):
    scale: float
    max_height: float
    """It finds faces under this height. Larger ones are left to the earlier passes."""


class View(NamedTuple):
    """One pass over the whole image, or over one tile of it."""

    step: SearchPass
    region: "Edges"
    core: "Edges"
    """A face whose centre lies outside this may be cut, and belongs to the next tile."""

    @property
    def size(self) -> tuple[int, int]:
        left, top, right, bottom = self.region
        scale = self.step.scale
        return max(1, round((right - left) * scale)), max(1, round((bottom - top) * scale))

    def planes(self, image: "UprightImage") -> np.ndarray:
        """The network's input: blue, green and red planes of bytes, padded with black."""
        width, height = self.size
        # Bilinear shrinking skips pixels past a factor of two, so whole blocks are averaged first.
        if (factor := int(1 / self.step.scale)) > 1:
            image = image.reduce(factor, self.region)
        elif self.region != (0, 0, *image.size) or not isinstance(image, Image.Image):
            image = image.crop(self.region)
        # Pillow holds four bytes a pixel, and exports them fastest in that layout.
        pixels: np.ndarray = np.frombuffer(image.tobytes("raw", "RGBX"), np.uint8)
        pixels = pixels.reshape(image.height, image.width, 4)
        if image.size != (width, height):
            pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)
        padded = round_up(height, SIZE_MULTIPLE), round_up(width, SIZE_MULTIPLE)
        planes = np.zeros((3, *padded), np.uint8)
        for plane, values in zip(planes, cv2.split(pixels)[2::-1], strict=True):
            plane[:height, :width] = values
        return planes

    def to_image_boxes(self, boxes: list[Box]) -> list[Box]:
        """The boxes that belong to this view, in the image's pixels."""
        left, top, right, bottom = self.region
        scale_x, scale_y = (right - left) / self.size[0], (bottom - top) / self.size[1]
        moved = [
            Box(left + x * scale_x, top + y * scale_y, w * scale_x, h * scale_y, score)
            for x, y, w, h, score in boxes
        ]
        left, top, right, bottom = self.core
        core = Box(left, top, right - left, bottom - top, 0)
        return [box for box in moved if core.contains_centre_of(box)]


class MultiScaleSearch:
    """Collections record a detector by name, so other settings need another name."""

    long_side: int
    threshold = 0.7
    thorough = False

    def views(self, size: tuple[int, int]) -> list[View]:
        return [view for step in self._passes(max(size)) for view in _split_into_tiles(step, *size)]

    def _passes(self, side: int) -> Iterator[SearchPass]:
        """From the coarsest."""
        last = min(self.long_side, side)
        # Past 640 px YuNet misses a close-up, or finds it in pieces, so search a small copy first.
        if last > 640:
            yield SearchPass(CLOSE_UP_SIDE / side, side)
        yield SearchPass(last / side, CLOSE_UP_SHARE * side)
        if self.thorough:
            for max_side, share in (FINE_SIDE, SMALL_SHARE), (FINEST_SIDE, SMALL_SHARE / 3):
                if min(max_side, side) >= last * MIN_SCALE_STEP:
                    last = min(max_side, side)
                    yield SearchPass(last / side, share * side)
        elif side > LARGE_SIDE:
            finer = min(FINE_SIDE, side * self.long_side // USUAL_SIDE)
            yield SearchPass(finer / side, SMALL_SHARE * side)


class Detector(MultiScaleSearch, ABC):
    """Searches one image at a time."""

    @abstractmethod
    def detect_shrunk(self, planes: np.ndarray) -> list[Box]: ...

    def detect(self, image: "UprightImage") -> list[Box]:
        """Boxes in an RGB image's own pixels, from the left."""
        views = self.views(image.size)
        return merge_boxes((view, self.detect_shrunk(view.planes(image))) for view in views)


def merge_boxes(results: Iterable[tuple[View, list[Box]]]) -> list[Box]:
    """Large faces from the coarser passes, and whatever lies outside them from each finer one."""
    tiles_by_pass: dict[SearchPass, list[list[Box]]] = defaultdict(list)
    for view, boxes in results:
        tiles_by_pass[view.step].append(view.to_image_boxes(boxes))
    found: list[Box] = []
    for step, tiles in tiles_by_pass.items():
        fine = [box for tile in tiles for box in tile]
        if len(tiles) > 1:
            fine = [fine[index] for index in suppress_overlaps(np.array(fine).reshape(-1, 5))]
        large = [box for box in found if box.h >= step.max_height]
        found = large + [
            box for box in fine if not any(big.contains_centre_of(box) for big in large)
        ]
    return sorted(found)


def suppress_overlaps(boxes: np.ndarray) -> list[int]:
    """Non-maximum suppression: the rows that no higher-scoring row overlaps."""
    kept = cv2.dnn.NMSBoxes(boxes[:, :4].tolist(), boxes[:, 4].tolist(), 0, OVERLAP_THRESHOLD)
    return list(kept)


def round_up(length: int, step: int) -> int:
    return -(-length // step) * step


def _split_into_tiles(step: SearchPass, width: int, height: int) -> Iterator[View]:
    columns = rows = 1
    while width * height * step.scale**2 > TILE_PIXELS * columns * rows:
        if width / columns > height / rows:
            columns += 1
        else:
            rows += 1
    xs = [width * column // columns for column in range(columns + 1)]
    ys = [height * row // rows for row in range(rows + 1)]
    margin = round(TILE_MARGIN / step.scale)
    slack = margin // 4  # Two tiles may disagree on which side of their border a centre lies.
    for (top, bottom), (left, right) in product(pairwise(ys), pairwise(xs)):
        corner = max(0, left - margin), max(0, top - margin)
        region = (*corner, min(width, right + margin), min(height, bottom + margin))
        yield View(step, region, (left - slack, top - slack, right + slack, bottom + slack))
