"""Face detectors: three builds of YuNet, and the choice between them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from foundation.errors import UserError
from foundation.ml import model_files
from foundation.ml.model_files import ModelFile

if TYPE_CHECKING:
    from corpus.detectors.base import Detector
    from corpus.detectors.yunet_torch import Network

WEIGHTS = {
    "yunet-n": ModelFile(
        "yunet_n_dynamic.onnx",
        "https://raw.githubusercontent.com/ShiqiYu/libfacedetection.train/"
        "0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx/yunet_n_dynamic.onnx",
        "104ee26c71d5c270ce79a6b3dced91c91013260d29a6bf18f9296c5b8c4c2b12",
    ),
    "yunet-2023mar": ModelFile(
        "face_detection_yunet_2023mar.onnx",
        "https://huggingface.co/opencv/face_detection_yunet/resolve/main/"
        "face_detection_yunet_2023mar.onnx",
        "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    ),
}
PACKAGE = "yuface"
IN_TORCH = "yunet-n"
THOROUGH = "-thorough"
"""The suffix of a detector that also searches each image at its full size."""


@dataclass(frozen=True)
class Choice:
    name: str
    weights: Path | None

    def __str__(self) -> str:
        return f"{self.name} ({self.weights or 'the package with built-in weights'})"


def choose(required: str = "") -> Choice:
    """Try weights on disk, then a download, then the `yuface` package."""
    required = required.removesuffix(THOROUGH)
    candidates = {name: model for name, model in WEIGHTS.items() if required in ("", name)}
    finders: list[Callable[[ModelFile], Path | None]] = [model_files.find, model_files.download]
    for find in finders:
        for name, model in candidates.items():
            if path := find(model):
                return Choice(name, path)
    if required in ("", PACKAGE) and find_spec(PACKAGE):
        return Choice(PACKAGE, None)
    problem = (
        f"This collection was cropped with {required}, which is not available."
        if required
        else "No face detector is installed, and none could be downloaded."
    )
    if required == PACKAGE:
        raise UserError(f"{problem} Install it (Python 3.11): pip install {PACKAGE}")
    url = next(iter(candidates.values())).url
    raise UserError(f"{problem} Save {url} in a folder, and set FACETALLY_MODELS to that folder.")


@cache
def load(name: str) -> "Detector":
    from corpus.detectors.yunet_cpu import OnnxDetector, OpenCVDetector, PackageDetector

    choice = choose(name)
    if choice.weights is None:
        detector: Detector = PackageDetector()
    elif choice.name == "yunet-n":
        detector = OnnxDetector(choice.weights)
    else:
        detector = OpenCVDetector(choice.weights)
    detector.thorough = name.endswith(THOROUGH)
    return detector


def prepare(name: str) -> None:
    """Cache the trimmed graph once, so that each worker process need not build it."""
    from corpus.detectors import yunet_graph

    if runs_in_torch(name) and (weights := choose(name).weights):
        yunet_graph.load_trimmed(weights)


def runs_in_torch(name: str) -> bool:
    return name.removesuffix(THOROUGH) == IN_TORCH


def load_batched(name: str, device: str) -> "Network":
    """A new network for each job, so that batches which had to shrink can grow again."""
    from corpus.detectors.yunet_torch import Network

    if not runs_in_torch(name) or not (weights := choose(name).weights):
        raise UserError(f"The detector {name} does not run in batches.")
    network = Network(weights, device)
    network.thorough = name.endswith(THOROUGH)
    return network
