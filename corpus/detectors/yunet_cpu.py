"""The builds of YuNet that search one image at a time. Each imports only its own runtime."""

import warnings
from pathlib import Path

import cv2
import numpy as np

from corpus.detectors import yunet_graph
from corpus.detectors.base import OVERLAP_THRESHOLD, Box, Detector


class OnnxDetector(Detector):
    """YuNet-n in onnxruntime."""

    long_side = yunet_graph.LONG_SIDE

    def __init__(self, weights: Path) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Unplanned, a layer reuses the memory that was just freed, which is still in the cache.
        options.enable_mem_pattern = False
        self.session = onnxruntime.InferenceSession(
            yunet_graph.load_trimmed(weights), options, providers=["CPUExecutionProvider"]
        )

    def detect_shrunk(self, planes: np.ndarray) -> list[Box]:
        outputs = self.session.run(None, {"input": planes[None].astype(np.float32)})
        return yunet_graph.read_faces([output[0] for output in outputs], self.threshold)


class OpenCVDetector(Detector):
    """OpenCV's smaller YuNet. Its file fixes the input at 640 px; only OpenCV runs other sizes."""

    long_side = 960

    def __init__(self, weights: Path) -> None:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
        self.network = cv2.FaceDetectorYN.create(
            str(weights), "", (640, 640), self.threshold, OVERLAP_THRESHOLD
        )

    def detect_shrunk(self, planes: np.ndarray) -> list[Box]:
        bgr = np.dstack(list(planes))
        self.network.setInputSize((bgr.shape[1], bgr.shape[0]))
        _, faces = self.network.detect(bgr)
        return [] if faces is None else [Box(*row) for row in faces[:, [0, 1, 2, 3, -1]].tolist()]


class PackageDetector(Detector):
    """The YuNet authors' `yuface` package, whose weights are compiled in."""

    long_side = 960

    def detect_shrunk(self, planes: np.ndarray) -> list[Box]:
        import yuface

        bgr = np.dstack(list(planes))
        # It warns of any input past 960 px, which a large photograph's small faces need.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            percents, boxes, _ = yuface.detect(bgr, conf=self.threshold)
        # Documented as unsigned, but a face at the edge has a negative corner.
        rows = np.column_stack([boxes.astype(np.int16), percents / 100])
        return [Box(*row) for row in rows.tolist()]
