"""Time and peak memory of a backup and of its restore.

python -m benchmarks.backups [--faces N]
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import simulated_labels, support

IMAGE_BYTES = 10_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faces", type=int, default=20_000)
    faces = parser.parse_args().faces
    with support.scratch_home() as home, TemporaryDirectory() as elsewhere:
        from corpus.models import Image

        simulated_labels.label_everything(support.synthetic_study("large", faces))
        simulated_labels.add_revisions()
        for image in Image.objects.only("sha256").iterator():
            (path := home / "files" / image.stored_name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(os.urandom(IMAGE_BYTES))
        print(f"{faces:,} images, with three simulated labels each. {support.machine()}")
        backup = Path(elsewhere, "backup.tar")
        for action, folder in (("backup", home), ("restore", Path(elsewhere, "restored"))):
            spent = support.command(support.environment(folder), action, backup)
            print(f"{action}: {spent}; a file of {backup.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
