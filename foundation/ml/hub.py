"""Find a Hugging Face model by name: in a folder, in the hub's cache, or on the hub."""

import re
from pathlib import Path

from django.conf import settings

from foundation.errors import UserError
from foundation.ml import devices

# Weights as safetensors only: other formats are pickles, which run code as they load.
FILES = ["*.json", "*.txt", "*.model", "*.jinja", "model*.safetensors"]
NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


def find_model_folder(name: str, *, may_be_a_path: bool = True) -> Path:
    """The model's files, for `from_pretrained`. The hub's folders are named by their revision."""
    devices.require_extra(f"The model {name}")
    folders = [Path(name).expanduser()] if may_be_a_path else []
    if settings.MODELS_FOLDER and (may_be_a_path or NAME.fullmatch(name)):
        folders.append(Path(settings.MODELS_FOLDER).expanduser() / name)
    for folder in folders:
        if (folder / "config.json").is_file():
            return folder
    from huggingface_hub import snapshot_download

    problem = "FACETALLY_OFFLINE forbids a download"
    for cached_only in [True] if settings.OFFLINE else [True, False]:
        try:
            folder = Path(
                snapshot_download(
                    name,
                    allow_patterns=FILES,
                    ignore_patterns=["*/*"],
                    local_files_only=cached_only,
                )
            )
        except Exception as error:  # The hub's client has no common class for its errors.
            if not cached_only:
                problem = f"the download failed ({type(error).__name__})"
            continue
        if any(folder.glob("*.safetensors")):
            return folder
        if not cached_only:
            problem = "the hub has no safetensors weights for it"
    raise UserError(
        f"The model {name} is not on this machine, and {problem}. "
        "Check its name, or give the folder that contains it."
    )
