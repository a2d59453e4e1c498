"""The machine coder's arithmetic against transformers' own, on a tiny SigLIP with random weights.

benchmarks/machine.py measures the trained model.
"""

import numpy as np
import pytest
from PIL import Image

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from tokenizers import Tokenizer, models, pre_tokenizers  # noqa: E402

from annotation.machine import siglip  # noqa: E402


def test_it_weighs_the_prompts_as_transformers_does(tmp_path):
    words = ["<unk>", "<pad>", *sorted(set(" ".join(siglip.PROMPTS).split()))]
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    small = dict(hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2)  # noqa: C408
    torch.manual_seed(1)
    config = transformers.SiglipConfig(text_config=small, vision_config=small)
    model = transformers.SiglipModel(config).eval()
    model.logit_scale.data.fill_(6)  # Or every prompt would weigh nearly the same.
    model.save_pretrained(tmp_path)

    specks = np.random.default_rng(1).integers(0, 256, (3, 5, 4, 3), dtype=np.uint8)
    crops = [Image.fromarray(one).resize((80, 100)) for one in specks]
    rows = [[words.index(word) for word in prompt.split()] for prompt in siglip.PROMPTS]
    padded = torch.tensor([row + [words.index("<pad>")] * (64 - len(row)) for row in rows])
    pixels = transformers.SiglipImageProcessorPil()(crops, return_tensors="pt")["pixel_values"]
    with torch.inference_mode():
        weights = model(input_ids=padded, pixel_values=pixels).logits_per_image.softmax(-1).numpy()
    female = weights @ [one.endswith(("girl", "woman")) for one in siglip.PROMPTS]
    years = weights @ [int(one.split()[4]) for one in siglip.PROMPTS]

    judged = siglip.ZeroShotCoder(str(tmp_path), "cpu").judge(crops)
    assert np.ptp(years) > 0.5 and np.ptp(female) > 0.01
    assert np.array(judged) == pytest.approx(np.column_stack([female, years]), rel=1e-3)
