"""Find persons with DETR (Carion and colleagues, 2020)."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

from foundation.boxes import Box
from foundation.ml import hub

THRESHOLD = 0.93
# The smallest size it was trained at. At 800 it took three times as long, and was no more accurate.
SHORT_SIDE, LONG_SIDE = 480, 800
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# The weights are named for timm's ResNet, which needs torchvision. transformers has its own.
RENAMES = [
    (r"\.model\.conv1\.", ".model.embedder.embedder.convolution."),
    (r"\.model\.bn1\.", ".model.embedder.embedder.normalization."),
    (r"\.layer(\d)\.", lambda found: f".encoder.stages.{int(found[1]) - 1}.layers."),
    (r"\.conv(\d)\.", lambda found: f".layer.{int(found[1]) - 1}.convolution."),
    (r"\.bn(\d)\.", lambda found: f".layer.{int(found[1]) - 1}.normalization."),
    (r"\.downsample\.0\.", ".shortcut.convolution."),
    (r"\.downsample\.1\.", ".shortcut.normalization."),
    (r"\.conv_encoder\.", "."),
    (r"\.out_proj\.", ".o_proj."),
    (r"\.(fc\d)\.", r".mlp.\1."),
]


class PersonDetector:
    def __init__(self, name: str, device: str) -> None:
        folder = hub.find_model_folder(name)
        self.device = device
        self.network = _load_network(folder).to(device, memory_format=torch.channels_last).eval()
        self.person = self.network.config.label2id["person"]

    def detect(self, image: Image.Image) -> list[tuple[Box, float]]:
        """Boxes as shares of the image's width and height, with their scores, from the left."""
        scale = min(SHORT_SIDE / min(image.size), LONG_SIDE / max(image.size))
        size = (max(32, round(image.width * scale)), max(32, round(image.height * scale)))
        shrunk = np.array(image.resize(size, Image.Resampling.BILINEAR))
        with torch.inference_mode():
            pixels = torch.from_numpy(shrunk).to(self.device) / 255
            pixels = (pixels - pixels.new_tensor(MEAN)) / pixels.new_tensor(DEVIATION)
            output = self.network(pixel_values=pixels[None].permute(0, 3, 1, 2))
        scores = output.logits[0].softmax(-1)[:, self.person].tolist()
        return sorted(
            (_clip_to_image(*box), score)
            for box, score in zip(output.pred_boxes[0].tolist(), scores, strict=True)
            if score >= THRESHOLD
        )


def _clip_to_image(centre_x: float, centre_y: float, width: float, height: float) -> Box:
    left, top = max(0, centre_x - width / 2), max(0, centre_y - height / 2)
    right, bottom = min(1, centre_x + width / 2), min(1, centre_y + height / 2)
    return Box(left, top, right - left, bottom - top)


def _load_network(folder: Path) -> Any:
    settings = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    settings.pop("backbone", None)
    config = DetrConfig(**settings, backbone_config=ResNetConfig(out_features=["stage4"]))
    with torch.device("meta"):  # No time is spent on random weights.
        network = DetrForObjectDetection(config)
    expected = network.state_dict().keys()
    weights = {}
    for name, tensor in load_file(folder / "model.safetensors").items():
        for old, new in RENAMES:
            if name not in expected:
                name = re.sub(old, new, name)  # type: ignore[call-overload]
        if not name.endswith("num_batches_tracked"):
            weights[name] = tensor
    network.load_state_dict(weights, strict=True, assign=True)
    return network
