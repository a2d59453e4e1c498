"""YuNet-n in torch, in batches, on a GPU or on torch's CPU device."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch.nn import functional

from corpus.detectors import base, yunet_graph
from foundation.errors import UserError

SHAPE_STEP = 160
"""Views are padded to a multiple of this, so that most of them share a few shapes."""
BATCH_PIXELS = {"cuda": 10_000_000, "cpu": 1_300_000}
"""A job's initial batch size. The first is 32 views of 640 by 480 px."""

Shape = tuple[int, int]
Outcome = list[np.ndarray] | str
"""A view's cells at each stride, or why it failed."""


class Network(base.MultiScaleSearch):
    long_side = yunet_graph.LONG_SIDE

    def __init__(self, weights: Path, device: str) -> None:
        graph = onnx.load_from_string(yunet_graph.load_trimmed(weights)).graph
        self.device, self.batch_pixels = device, BATCH_PIXELS[device]
        self.nodes = [(node, _read_attributes(node)) for node in graph.node]
        self.last_reader = {name: node.output[0] for node in graph.node for name in node.input}
        self.weights = {
            tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor), device=device)
            for tensor in graph.initializer
        }

    def run(self, views: Sequence[np.ndarray]) -> list[Outcome]:
        """An outcome for the planes of each view, in their order."""
        by_shape: dict[Shape, list[int]] = defaultdict(list)
        for index, planes in enumerate(views):
            height, width = (base.round_up(side, SHAPE_STEP) for side in planes.shape[1:])
            by_shape[height, width].append(index)
        outcomes: dict[int, Outcome] = {}
        for shape, pending in by_shape.items():
            while pending:
                batch_size = max(1, self.batch_pixels // (shape[0] * shape[1]))
                batch, pending = pending[:batch_size], pending[batch_size:]
                found = self._run_or_split([views[index] for index in batch], shape)
                outcomes.update(zip(batch, found, strict=True))
        return [outcomes[index] for index in range(len(views))]

    def faces(self, views: list[base.View], outcomes: list[Outcome]) -> list[base.Box]:
        """One image's boxes, from all of its views. Thread-safe."""
        seen = []
        for view, outcome in zip(views, outcomes, strict=True):
            if isinstance(outcome, str):
                raise UserError(outcome)
            seen.append((view, yunet_graph.read_faces(outcome, self.threshold)))
        return base.merge_boxes(seen)

    def _run_or_split(self, views: list[np.ndarray], shape: Shape) -> list[Outcome]:
        """A batch that fails is retried as two halves, until the view at fault is alone."""
        try:
            return [*self.forward(views, shape)]
        except (RuntimeError, MemoryError) as error:
            # Keep only the message: the error's traceback holds the batch's memory.
            reason = str(error).partition("\n")[0]
            # cuDNN and the CPU's allocator report it with their own messages.
            is_out_of_memory = isinstance(error, torch.OutOfMemoryError | MemoryError) or any(
                phrase in reason.lower() for phrase in ("memory", "alloc_failed")
            )
        self._require_working_device()
        if len(views) == 1:
            return ["the device ran out of memory" if is_out_of_memory else reason]
        half = len(views) // 2
        if is_out_of_memory:
            self.batch_pixels = min(self.batch_pixels, half * shape[0] * shape[1])
        return self._run_or_split(views[:half], shape) + self._run_or_split(views[half:], shape)

    def _require_working_device(self) -> None:
        try:
            torch.cuda.empty_cache()  # Does nothing where CUDA was never used.
            torch.ones(1, device=self.device).item()
        except RuntimeError as error:
            # Some faults leave CUDA unusable in this process. A new process takes the job.
            raise SystemExit(f"Error: the GPU has stopped working. {error}") from error

    def forward(self, views: list[np.ndarray], shape: Shape) -> list[list[np.ndarray]]:
        # Bytes are a quarter of the floats to copy, and pinned ones go without a second copy.
        batch = torch.zeros(
            (len(views), 3, *shape), dtype=torch.uint8, pin_memory=self.device == "cuda"
        )
        for slot, planes in zip(batch.numpy(), views, strict=True):
            slot[:, : planes.shape[1], : planes.shape[2]] = planes
        extents = [planes.shape[1:] for planes in views]
        # cuDNN's default, TF32, keeps 10 bits of each number, and would move boxes and scores.
        with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            pixels = batch.to(self.device, non_blocking=True)
            grids = self._evaluate(pixels, torch.tensor(extents, device=self.device))
            outputs = [grid.cpu().numpy() for grid in grids]  # Waits for the device.
        return [
            [
                output[index, :, : height // stride, : width // stride]
                for output, stride in zip(outputs, yunet_graph.STRIDES, strict=True)
            ]
            for index, (height, width) in enumerate(extents)
        ]

    def _evaluate(self, pixels: torch.Tensor, extents: torch.Tensor) -> list[torch.Tensor]:
        values = {"input": pixels.to(torch.float32, memory_format=torch.channels_last)}
        masks = {2**n: _extent_mask(extents // 2**n, pixels, 2**n) for n in range(1, 6)}
        for node, options in self.nodes:
            x = values[node.input[0]]
            match node.op_type:
                case "Conv":
                    kernel, bias = (self.weights[name] for name in node.input[1:])
                    # Alone, a view has zeros past its edge at every layer. Without them here,
                    # the batch's padding would move the faces that lie near that edge.
                    if options["pads"][0] and node.input[0] != "input":
                        x = x * masks[pixels.shape[2] // x.shape[2]]
                    stride, padding = options["strides"], options["pads"][:2]
                    x = functional.conv2d(x, kernel, bias, stride, padding, groups=options["group"])
                case "Relu":
                    x = functional.relu(x)
                case "MaxPool":
                    x = functional.max_pool2d(x, options["kernel_shape"], options["strides"])
                case "Resize":
                    x = functional.interpolate(x, scale_factor=2, mode="nearest")
                case "Add":
                    x = x + values[node.input[1]]
                case other:
                    raise ValueError(f"The detector's graph has an unknown step: {other}.")
            values[node.output[0]] = x
            for name in node.input:
                if self.last_reader[name] == node.output[0]:
                    values.pop(name, None)
        return [values[name] for name in yunet_graph.OUTPUTS]


def _read_attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {option.name: onnx.helper.get_attribute_value(option) for option in node.attribute}


def _extent_mask(extents: torch.Tensor, pixels: torch.Tensor, stride: int) -> torch.Tensor:
    """Which cells at this stride lie within each view's own height and width."""
    rows, columns = (
        torch.arange(pixels.shape[2 + axis] // stride, device=pixels.device) < extents[:, [axis]]
        for axis in (0, 1)
    )
    return rows[:, None, :, None] & columns[:, None, None, :]
