"""YuNet-n in onnxruntime."""

from pathlib import Path

import numpy as np
import onnxruntime

from corpus.detectors import base, yunet_graph
from corpus.detectors.base import Box


class Detector(base.Detector):
    long_side = yunet_graph.LONG_SIDE

    def __init__(self, weights: Path | None) -> None:
        assert weights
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
