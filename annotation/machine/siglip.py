"""Perceived gender and a raw age from SigLIP (Zhai and colleagues, 2023), with no training."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from tokenizers import Tokenizer
from transformers import SiglipModel
from transformers.utils import logging

from foundation.ml import hub

SIDE, TOKENS, PADDING = 224, 64, 1
AGES = (5, 14, 21, 30, 40, 50, 60, 70, 82)
NOUNS = (("girl", "woman"), ("boy", "man"))
PROMPTS = [
    f"a photo of a {age} year old {adult if age >= 18 else child}"
    for child, adult in NOUNS
    for age in AGES
]


class ZeroShotCoder:
    def __init__(self, name: str, device: str) -> None:
        folder = hub.find_model_folder(name)
        logging.disable_progress_bar()
        logging.set_verbosity_error()  # It warns of token ids that this model never uses.
        model = SiglipModel.from_pretrained(folder).eval()
        # transformers' own tokenizer for this model needs sentencepiece; this file does not.
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.enable_padding(pad_id=PADDING, length=TOKENS)
        tokens = torch.tensor([one.ids for one in tokenizer.encode_batch(PROMPTS)])
        with torch.inference_mode():
            prompts = _unit(model.text_model(input_ids=tokens)) * model.logit_scale.exp()
        self.device, self.prompts = device, prompts.to(device)
        self.network = model.vision_model.to(device)

    def judge(self, crops: Sequence[Image.Image]) -> list[tuple[float, float]]:
        """For each crop, the share of its weight on the prompts for women, and its raw age."""
        squares = [np.asarray(one.resize((SIDE, SIDE), Image.Resampling.BICUBIC)) for one in crops]
        with torch.inference_mode():
            pixels = torch.from_numpy(np.stack(squares)).to(self.device).permute(0, 3, 1, 2)
            likeness = _unit(self.network(pixel_values=pixels / 127.5 - 1)) @ self.prompts.T
            weights = likeness.softmax(-1).view(len(crops), len(NOUNS), len(AGES))
            female = weights[:, 0].sum(-1)
            years = weights.sum(1) @ weights.new_tensor(AGES)
        return list(zip(female.tolist(), years.tolist(), strict=True))


def _unit(output: Any) -> Any:
    return torch.nn.functional.normalize(output.pooler_output, dim=-1)
