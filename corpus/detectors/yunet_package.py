"""The YuNet authors' `yuface` package, which needs no download."""

import warnings
from pathlib import Path

import numpy as np
import yuface

from corpus.detectors import base
from corpus.detectors.base import Box


class Detector(base.Detector):
    long_side = 960

    def __init__(self, weights: Path | None) -> None:
        """The weights are compiled in."""

    def detect_shrunk(self, planes: np.ndarray) -> list[Box]:
        bgr = np.dstack(list(planes))
        # It warns of any input past 960 px, which a large photograph's small faces need.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            percents, boxes, _ = yuface.detect(bgr, conf=self.threshold)
        # Documented as unsigned, but a face at the edge has a negative corner.
        rows = np.column_stack([boxes.astype(np.int16), percents / 100])
        return [Box(*row) for row in rows.tolist()]
