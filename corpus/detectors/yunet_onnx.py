"""YuNet-n in onnxruntime."""

from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from corpus.detectors import base
from corpus.detectors.base import Box

STRIDES = (8, 16, 32)
OUTPUTS = [f"{head}_{stride}" for stride in STRIDES for head in ("cls", "obj", "bbox")]


class Detector(base.Detector):
    long_side = 640
    threshold = 0.7

    def __init__(self, weights: Path | None) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(
            str(weights), options, providers=["CPUExecutionProvider"]
        )

    def detect_shrunk(self, bgr: np.ndarray) -> list[Box]:
        batch = bgr.transpose(2, 0, 1)[None].astype(np.float32, order="C")
        outputs = dict(zip(OUTPUTS, self.session.run(OUTPUTS, {"input": batch}), strict=True))
        boxes = [box for stride in STRIDES for box in self._read(outputs, stride, bgr.shape[1])]
        kept = cv2.dnn.NMSBoxes(
            [box[:4] for box in boxes], [box.score for box in boxes], 0, base.OVERLAP_THRESHOLD
        )
        return [boxes[index] for index in kept]

    def _read(self, outputs: dict[str, np.ndarray], stride: int, width: int) -> list[Box]:
        """Each cell of a grid gives its face's centre as an offset, and its size as a logarithm."""
        face, thing = (outputs[f"{head}_{stride}"][0, :, 0].clip(0, 1) for head in ("cls", "obj"))
        scores = np.sqrt(face * thing)
        cells = np.flatnonzero(scores >= self.threshold)
        rows, columns = np.divmod(cells, width // stride)
        offsets = outputs[f"bbox_{stride}"][0, cells]
        sizes = np.exp(offsets[:, 2:]) * stride
        corners = (np.column_stack([columns, rows]) + offsets[:, :2]) * stride - sizes / 2
        return [Box(*row) for row in np.column_stack([corners, sizes, scores[cells]]).tolist()]
