"""The `models` extra, and the device that torch computes on."""

import ctypes
import sys
from importlib.util import find_spec
from pathlib import Path

from foundation.errors import UserError
from foundation.options.messages import by_audience

CHOICES = ("auto", "cpu", "cuda")
INSTALL_LINE = 'pip install ".[models]"'


def require_extra(purpose: str) -> None:
    if not _has_extra():
        advice = by_audience(
            command=f"In a clone, run: {INSTALL_LINE}",
            page="The server's operator can install it.",
        )
        raise UserError(f"{purpose} needs the models extra. {advice}")


def may_have_gpu() -> bool:
    """Whether the extra and a GPU's driver are installed. Asking torch itself takes seconds."""
    if not _has_extra():
        return False
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return Path("/dev/kfd").exists()  # AMD's driver, whose GPUs torch also calls "cuda".
    return True


def choose_device(requested: str = "auto") -> str:
    """Either "cpu" or "cuda"."""
    if requested not in CHOICES:
        raise UserError(f"The device must be one of {', '.join(CHOICES)}, not '{requested}'.")
    if requested == "cpu" or (requested == "auto" and not may_have_gpu()):
        return "cpu"
    if requested == "cuda":
        require_extra("A GPU")
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if requested == "cuda":
        raise UserError("torch finds no CUDA device on this machine. Use the device cpu.")
    return "cpu"


def _has_extra() -> bool:
    return all(map(find_spec, ["torch", "transformers"]))
