from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

# A detector's `long_side` is tuned for photographs of about this size.
USUAL_SIDE = 1024
CLOSE_UP_SIDE = 320
CLOSE_UP_SHARE = 0.3
"""A face this high, as a share of the image's long side, is a close-up."""
LARGE_SIDE = 1600
"""A longer image is searched again, less shrunk, for faces under SMALL_SHARE of its long side."""
SMALL_SHARE = 0.1
FINEST_SIDE = 1920
OVERLAP_THRESHOLD = 0.3

cv2.setNumThreads(1)  # Every core has a process of its own.


class Box(NamedTuple):
    x: float
    y: float
    w: float
    h: float
    score: float

    def scaled(self, factor: float) -> "Box":
        return Box(self.x * factor, self.y * factor, self.w * factor, self.h * factor, self.score)

    def holds_centre_of(self, other: "Box") -> bool:
        x, y = other.x + other.w / 2, other.y + other.h / 2
        return self.x <= x <= self.x + self.w and self.y <= y <= self.y + self.h


class Detector(ABC):
    """Collections record a detector by name, so other settings need another name."""

    long_side: int
    threshold: float

    @abstractmethod
    def __init__(self, weights: Path | None) -> None: ...

    @abstractmethod
    def detect_shrunk(self, bgr: np.ndarray) -> list[Box]: ...

    def detect(self, image: Image.Image) -> list[Box]:
        """Boxes in the image's own pixels, from the left."""
        rgb, side = np.asarray(image), max(image.size)
        boxes = self._detect_at(rgb, self.long_side)
        # Past 640 px YuNet misses a close-up, or finds it in pieces, so look again from afar.
        if min(self.long_side, side) > 640:
            boxes = _merge(self._detect_at(rgb, CLOSE_UP_SIDE), boxes, CLOSE_UP_SHARE * side)
        if side > LARGE_SIDE:
            finer = min(FINEST_SIDE, side * self.long_side // USUAL_SIDE)
            boxes = _merge(boxes, self._detect_at(rgb, finer), SMALL_SHARE * side)
        return sorted(boxes)

    def _detect_at(self, rgb: np.ndarray, long_side: int) -> list[Box]:
        height, width = rgb.shape[:2]
        scale = min(1.0, long_side / max(height, width))
        if scale < 1:
            size = (max(1, round(width * scale)), max(1, round(height * scale)))
            rgb = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
        # The network halves its input five times.
        bgr = np.zeros((-(-rgb.shape[0] // 32) * 32, -(-rgb.shape[1] // 32) * 32, 3), np.uint8)
        bgr[: rgb.shape[0], : rgb.shape[1]] = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
        return [box.scaled(1 / scale) for box in self.detect_shrunk(bgr)]


def _merge(coarse: list[Box], fine: list[Box], least_height: float) -> list[Box]:
    """Large faces from the coarse look, and whatever lies outside them from the fine one."""
    large = [box for box in coarse if box.h >= least_height]
    return large + [box for box in fine if not any(one.holds_centre_of(box) for one in large)]
