"""The `models` extra, and the device that torch computes on."""

import ctypes
import sys
from importlib.util import find_spec
from pathlib import Path

from foundation.errors import UserError

CHOICES = ("auto", "cpu", "cuda")
INSTALL_LINE = 'pip install ".[models]"'


def require_extra(purpose: str) -> None:
    if not _has_extra():
        raise UserError(f"{purpose} needs the models extra. In a clone, run: {INSTALL_LINE}")


def may_have_gpu() -> bool:
    """Whether the extra and a GPU's driver are both here. Asking torch itself takes seconds."""
    if not _has_extra():
        return False
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return Path("/dev/kfd").exists()  # AMD's driver, whose GPUs torch also calls "cuda".
    return True


def choose(asked: str = "auto") -> str:
    """Either "cpu" or "cuda"."""
    if asked not in CHOICES:
        raise UserError(f"The device must be one of {', '.join(CHOICES)}, not '{asked}'.")
    if asked == "cpu" or (asked == "auto" and not may_have_gpu()):
        return "cpu"
    if asked == "cuda":
        require_extra("A GPU")
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if asked == "cuda":
        raise UserError("torch finds no CUDA device on this machine. Use the device cpu.")
    return "cpu"


def _has_extra() -> bool:
    return all(map(find_spec, ["torch", "transformers"]))
