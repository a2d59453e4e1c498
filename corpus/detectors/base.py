from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

CLOSE_UP_SIDE = 320
CLOSE_UP_SHARE = 0.3
"""A face this high, as a share of the image's long side, is a close-up."""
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
        rgb = np.asarray(image)
        boxes = self._detect_at(rgb, self.long_side)
        # Past 640 px YuNet misses a close-up, or finds it in pieces, so look again from afar.
        if min(self.long_side, max(image.size)) > 640:
            least = CLOSE_UP_SHARE * max(image.size)
            near = [box for box in self._detect_at(rgb, CLOSE_UP_SIDE) if box.h >= least]
            boxes = near + [b for b in boxes if not any(n.holds_centre_of(b) for n in near)]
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
