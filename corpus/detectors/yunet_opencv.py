"""OpenCV's smaller YuNet. Its file fixes the input at 640 px; only OpenCV runs it at others."""

from pathlib import Path

import cv2
import numpy as np

from corpus.detectors import base
from corpus.detectors.base import Box


class Detector(base.Detector):
    long_side = 960

    def __init__(self, weights: Path | None) -> None:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        self.network = cv2.FaceDetectorYN.create(
            str(weights), "", (640, 640), self.threshold, base.OVERLAP_THRESHOLD
        )

    def detect_shrunk(self, planes: np.ndarray) -> list[Box]:
        bgr = np.dstack(list(planes))
        self.network.setInputSize((bgr.shape[1], bgr.shape[0]))
        _, faces = self.network.detect(bgr)
        return [] if faces is None else [Box(*row) for row in faces[:, [0, 1, 2, 3, -1]].tolist()]
