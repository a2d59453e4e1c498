"""YuNet-n's graph, cut down to what finds faces, and the reading of its outputs.

onnxruntime and torch both run this graph, and share everything before and after it.
"""

import hashlib
import math
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from corpus.detectors.base import Box, suppress_overlaps
from foundation.ml import model_files

if TYPE_CHECKING:
    from onnx import ModelProto, NodeProto

LONG_SIDE = 640
STRIDES = (8, 16, 32)
HEADS = ("cls", "obj", "bbox")
CHANNELS = 8
"""Six are used. onnxruntime's fast convolutions need a multiple of four."""
OUTPUTS = [f"cells_{stride}" for stride in STRIDES]
VOTING_SCORE = VOTING_OVERLAP = 0.5
# A score is the geometric mean of two probabilities, so neither is below its square.
MIN_LOGIT = math.log(VOTING_SCORE**2 / (1 - VOTING_SCORE**2))


def load_trimmed(weights: Path) -> bytes:
    """Cached, because onnx is slow to import."""
    recipe = hashlib.sha256(Path(__file__).read_bytes() + weights.read_bytes()).hexdigest()
    name = f"yunet-n-trimmed-{recipe[:12]}.onnx"
    return model_files.cache_derived(name, lambda: _trim(weights).SerializeToString())


def _trim(weights: Path) -> "ModelProto":
    """Without the landmarks, and with the other three heads of each stride as one."""
    import onnx
    from onnx import helper, numpy_helper

    model = onnx.load(weights)
    graph = model.graph
    producer = {node.output[0]: node for node in graph.node}
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}

    def last_convolution(name: str) -> "NodeProto":
        node = producer[name]
        return node if node.op_type == "Conv" else last_convolution(node.input[0])

    def stacked(convolutions: list["NodeProto"], source: str, name: str) -> "NodeProto":
        for position in (1, 2):  # The kernels, then the biases.
            parts = np.concatenate([values[node.input[position]] for node in convolutions])
            spare = np.zeros((CHANNELS - len(parts), *parts.shape[1:]), np.float32)
            values[f"{name}_{position}"] = np.concatenate([parts, spare])
        side = values[f"{name}_1"].shape[-1]
        return helper.make_node(
            "Conv",
            [source, f"{name}_1", f"{name}_2"],
            [name],
            group=CHANNELS if side > 1 else 1,
            kernel_shape=[side] * 2,
            pads=[side // 2] * 4,
            strides=[1, 1],
        )

    nodes = list(graph.node)
    for stride, output in zip(STRIDES, OUTPUTS, strict=True):
        # A head mixes the channels, then filters each of them separately.
        filters = [last_convolution(f"{head}_{stride}") for head in HEADS]
        mixers = [producer[node.input[0]] for node in filters]
        nodes.append(stacked(mixers, mixers[0].input[0], f"mixed_{stride}"))
        nodes.append(stacked(filters, f"mixed_{stride}", output))

    needed, kept = set(OUTPUTS), []
    for node in reversed(nodes):
        if node.output[0] in needed:
            needed.update(node.input)
            kept.append(node)
    outputs = [helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, None) for n in OUTPUTS]
    tensors = [numpy_helper.from_array(v, name) for name, v in values.items() if name in needed]
    cut = helper.make_graph(kept[::-1], "yunet-n", graph.input, outputs, tensors)
    return helper.make_model(cut, opset_imports=model.opset_import, ir_version=model.ir_version)


def read_faces(outputs: list[np.ndarray], threshold: float) -> list[Box]:
    """The faces in one view, from its grid of cells at each stride."""
    candidates = _decode_cells(outputs)
    confident = candidates[candidates[:, 4] >= threshold]
    faces = confident[suppress_overlaps(confident)]
    # Several cells see each face, and their mean is a better box than the highest-scoring one.
    votes = (_overlaps(faces, candidates) >= VOTING_OVERLAP) * candidates[:, 4]
    faces[:, :4] = np.einsum("fg,gs->fs", votes, candidates[:, :4]) / votes.sum(1, keepdims=True)
    return [Box(*row) for row in faces.tolist()]


def _decode_cells(outputs: list[np.ndarray]) -> np.ndarray:
    """A cell has two logits, its face's centre as an offset, and its size as a logarithm."""
    positions = _cell_positions(*outputs[0].shape[1:])
    cells = np.concatenate([grid[:6].reshape(6, -1) for grid in outputs], axis=1)
    likely = np.flatnonzero(np.minimum(cells[0], cells[1]) >= MIN_LOGIT)
    chosen, where = cells[:, likely].astype(np.float64), positions[:, likely]
    odds = 1 + np.exp(-chosen[:2])
    scores = (odds[0] * odds[1]) ** -0.5
    sizes = np.exp(chosen[4:]) * where[2]
    corners = (where[:2] + chosen[2:4]) * where[2] - sizes / 2
    return np.concatenate([corners, sizes, scores[None]]).T[scores >= VOTING_SCORE]


@lru_cache(maxsize=64)
def _cell_positions(height: int, width: int) -> np.ndarray:
    """The column, row and stride of every cell, given the size of the finest grid."""
    grids = []
    for stride in STRIDES:
        shape = height * STRIDES[0] // stride, width * STRIDES[0] // stride
        rows, columns = np.indices(shape).reshape(2, -1)
        grids.append([columns, rows, np.full_like(rows, stride)])
    return np.concatenate(grids, axis=1).astype(np.int16)


def _overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union, for each pair."""
    a, b = first[:, None], second[None]
    far = np.minimum(a[..., :2] + a[..., 2:4], b[..., :2] + b[..., 2:4])
    intersection = (far - np.maximum(a[..., :2], b[..., :2])).clip(0).prod(2)
    return intersection / (a[..., 2:4].prod(2) + b[..., 2:4].prod(2) - intersection)
