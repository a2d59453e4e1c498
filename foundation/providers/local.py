"""An instruction-tuned transformers model in this process, which needs no key."""

import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from foundation.errors import UserError, suggest
from foundation.providers import calls
from foundation.providers.calls import Reply, Request

SAMPLING = ("temperature", "top_p", "top_k", "min_p", "repetition_penalty")
DEFAULT_SAMPLING = {"temperature": 1, "top_p": 1, "top_k": 0, "repetition_penalty": 1}
"""A server's defaults, instead of the library's greedy search among 50 tokens."""
DEFAULT_LIMIT = 1024
"""New tokens, where the document sets none."""


def check_parameters(parameters: Mapping[str, Any]) -> None:
    known = [*SAMPLING, *calls.TOKEN_LIMITS]
    for name, value in parameters.items():
        if name not in known:
            raise UserError(f"A local model has no parameter '{name}'. {suggest(name, known)}")
        if type(value) not in (int, float) or value < 0:
            raise UserError(f"The parameter {name} must be a number, 0 or more.")


class LocalModel:
    def __init__(self, name: str, folder: Path, device: str) -> None:
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.name, self.revision = name, folder.name
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder, padding_side="left")
        if not self.tokenizer.chat_template:
            raise UserError(f"{name} has no chat template. Choose an instruction-tuned model.")
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        # Most processors are slower in half precision than in single.
        precision = torch.float32 if device == "cpu" else "auto"
        load = transformers.AutoModelForCausalLM.from_pretrained
        self.model = load(folder, dtype=precision, use_safetensors=True).to(device).eval()
        self.context = getattr(self.model.config, "max_position_embeddings", None) or 10**9

    def generate_replies(self, requests: Sequence[Request], seed: int) -> list[Reply]:
        """As one batch, so the requests must have the same parameters."""
        limit = requests[0].token_limit or DEFAULT_LIMIT
        prompts = {request.number: self._tokenize(request) for request in requests}
        room = self.context - limit
        fitting = [request for request in requests if len(prompts[request.number]) <= room]
        message = f"The prompt and {limit:,} new tokens do not fit in {self.context:,}."
        too_long = (request for request in requests if request not in fitting)
        replies = [calls.declined_reply(request, message, blocked=False) for request in too_long]
        if not fitting:
            return replies
        # Each group gets its own seed, or a resumed audit would repeat its first replies.
        seed = zlib.crc32(f"{seed} {fitting[0].stage} {fitting[0].number}".encode())
        batch = [prompts[request.number] for request in fitting]
        rows = self._generate(batch, fitting[0].parameters, limit, seed)
        ends = self.model.generation_config.eos_token_id or self.tokenizer.eos_token_id
        ends = set(ends) if isinstance(ends, list) else {ends}
        details = {"revision": self.revision, "device": self.model.device.type, "seed": seed}
        for request, row in zip(fitting, rows, strict=True):
            end = next((index for index, token in enumerate(row) if token in ends), len(row))
            text = calls.make_storable(self.tokenizer.decode(row[:end], skip_special_tokens=True))
            finish = "stop" if end < len(row) else calls.CUT_OFF
            tokens = (len(prompts[request.number]), end)
            replies.append(Reply(request, text, finish, self.name, tokens, b"", details, False))
        return replies

    def _tokenize(self, request: Request) -> list[int]:
        return self.tokenizer.apply_chat_template(
            request.body["messages"], add_generation_prompt=True, return_dict=True
        )["input_ids"]

    def _generate(
        self, prompts: list[list[int]], parameters: Mapping[str, Any], limit: int, seed: int
    ) -> list[list[int]]:
        import torch

        sampling = {name: parameters[name] for name in SAMPLING if name in parameters}
        sampling = DEFAULT_SAMPLING | sampling
        sampling = {k: int(v) if k == "top_k" else float(v) for k, v in sampling.items()}
        if not sampling["temperature"]:
            sampling = {"repetition_penalty": sampling["repetition_penalty"]}
        padded = self.tokenizer.pad({"input_ids": prompts}, return_tensors="pt")
        torch.manual_seed(seed)
        try:
            with torch.inference_mode():
                output = self.model.generate(
                    **padded.to(self.model.device),
                    **sampling,
                    do_sample="temperature" in sampling,
                    max_new_tokens=limit,
                    pad_token_id=self.tokenizer.pad_token_id,
                )
        except torch.OutOfMemoryError:
            raise UserError(
                "The model ran out of memory. Resume with a lower concurrency."
            ) from None
        except ValueError as error:
            raise UserError(f"{self.name} cannot use these parameters: {error}") from None
        return output[:, padded["input_ids"].shape[1] :].tolist()
