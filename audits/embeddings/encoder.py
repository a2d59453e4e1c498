"""A Hugging Face model's hidden states, pooled to one vector per text."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from audits.embeddings.document import Subject
from foundation.batches import batched
from foundation.errors import UserError

TOKENS_PER_BATCH = {"cpu": 1024, "cuda": 8192}


class Encoder:
    def __init__(self, folder: Path, subject: Subject, device: str) -> None:
        import torch
        import transformers
        from transformers import AutoModel, AutoTokenizer

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.subject, self.device = subject, device
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            model = AutoModel.from_pretrained(
                folder, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
            )
        except (OSError, ValueError, KeyError, TypeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise UserError(f"{subject.model} cannot be loaded as a text model: {cause}") from None
        if model.config.is_encoder_decoder:
            model = model.get_encoder()
        self.model = getattr(model, "text_model", model).to(device).eval()
        states = self._hidden_states([self._tokenize("a")[0]])
        if not -len(states) <= subject.layer < len(states):
            raise UserError(
                f"{subject.model} has no layer {subject.layer}. Its layers are 0, the input, to "
                f"{len(states) - 1}."
            )
        self.about = {
            "revision": folder.name if folder.parent.name == "snapshots" else None,
            "layers": len(states) - 1,
            "dimensions": states[subject.layer].shape[-1],
            "device": device,
            "transformers": transformers.__version__,
        }

    def encode(self, texts: Sequence[str]) -> Iterator[list[tuple[str, np.ndarray, int, int]]]:
        """For each batch: each text, its vector, its tokens and how many of those are unknown.

        A batch's texts have the same length, so nothing is padded and no text affects another.
        """
        encoded = sorted(((text, *self._tokenize(text)) for text in texts), key=lambda t: len(t[1]))
        for length, same_length in groupby(encoded, lambda entry: len(entry[1])):
            for batch in batched(same_length, max(1, TOKENS_PER_BATCH[self.device] // length)):
                states = self._hidden_states([ids for _, ids, _ in batch])[self.subject.layer]
                yield [
                    (text, self._pool(state, own), len(own), self._count_unknown(ids, own))
                    for (text, ids, own), state in zip(batch, states.cpu().numpy(), strict=True)
                ]

    def _tokenize(self, text: str) -> tuple[list[int], list[int]]:
        """The ids to feed, and the indexes of the text's own tokens among them."""
        tokenizer, bare = self.tokenizer, self.subject.bare
        # GPT-2 and RoBERTa spell a word within a sentence with the space before it.
        spaced = not bare and tokenizer.tokenize(" a") == ["Ġa"]
        found = tokenizer(" " * spaced + text, return_special_tokens_mask=True)
        ids, special = found["input_ids"], found["special_tokens_mask"]
        if all(special) or len(ids) >= tokenizer.model_max_length:
            raise UserError(f"{self.subject.model} cannot read '{text[:40]}': too long, or empty.")
        # A decoder's first position has an atypical state, whichever word is there.
        start = tokenizer.bos_token_id
        start = tokenizer.eos_token_id if start is None else start
        if not bare and not any(special) and start is not None:
            ids, special = [start, *ids], [1, *special]
        return ids, [index for index, flag in enumerate(special) if not flag]

    def _hidden_states(self, ids: list[list[int]]) -> Any:
        import torch

        batch = torch.tensor(ids, device=self.device)
        inputs = {"input_ids": batch, "attention_mask": torch.ones_like(batch)}
        try:
            with torch.inference_mode():
                return self.model(**inputs, output_hidden_states=True).hidden_states
        except (TypeError, ValueError) as error:
            raise UserError(f"{self.subject.model} does not read plain text: {error}") from None

    def _pool(self, state: np.ndarray, own: list[int]) -> np.ndarray:
        if self.subject.pooling == "mean":
            return state[own].mean(axis=0)
        if self.subject.pooling == "last":
            return state[own[-1]]
        # BERT's [CLS] has seen the whole text. A decoder's start token has seen none of it.
        return state[0 if self.tokenizer.cls_token_id is not None else own[0]]

    def _count_unknown(self, ids: list[int], own: list[int]) -> int:
        return sum(ids[index] == self.tokenizer.unk_token_id for index in own)
