"""`make [FOLDER]` writes a release's data; `check FOLDER` opens a copy of it in FACETALLY_HOME."""

import os
import sys
from pathlib import Path

import django

from foundation.files import data_folder

action, *given = sys.argv[1:]
folder = Path(given[0] if given else Path(__file__).parent / data_folder.RELEASE).resolve()
os.environ |= {"DJANGO_SETTINGS_MODULE": "facetally.settings", "FACETALLY_OFFLINE": "1"}
if action == "make":
    if folder.exists():
        sys.exit(f"{folder} exists. A released folder is never made again.")
    for name in (
        "DATABASE_URL",
        "CELERY_BROKER_URL",
        "FACETALLY_SECRET_KEY",
        "FACETALLY_S3_BUCKET",
    ):
        os.environ.pop(name, None)
    os.environ["FACETALLY_HOME"] = str(folder / "home")
    data_folder.folder().mkdir(parents=True)
    (data_folder.folder() / data_folder.SECRET_FILE).write_text(
        "a key for simulated data alone, " * 2 + "no secret"
    )
django.setup()

from tests.released import checking, making  # noqa: E402

{"make": making.make, "check": checking.check}[action](folder)
