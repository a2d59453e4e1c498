"""The `models` extra, and the device that torch computes on."""

from importlib.util import find_spec

from foundation.errors import UserError

CHOICES = ("auto", "cpu", "cuda")
INSTALL_LINE = 'pip install ".[models]"'


def require_extra(purpose: str) -> None:
    if not all(map(find_spec, ["torch", "transformers", "onnx"])):
        raise UserError(f"{purpose} needs the models extra. In a clone, run: {INSTALL_LINE}")


def choose(asked: str = "auto") -> str:
    """Either "cpu" or "cuda"."""
    if asked not in CHOICES:
        raise UserError(f"The device must be one of {', '.join(CHOICES)}, not '{asked}'.")
    if asked == "cpu" or (asked == "auto" and not find_spec("torch")):
        return "cpu"
    if asked == "cuda":
        require_extra("A GPU")
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if asked == "cuda":
        raise UserError("torch finds no CUDA device on this machine. Use the device cpu.")
    return "cpu"
