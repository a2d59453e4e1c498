import pytest

from corpus import detectors
from corpus.cropping import crop_jobs
from tests.support.images import FixedDetector, crop_here


@pytest.fixture(autouse=True)
def own_files(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"


@pytest.fixture
def detector(monkeypatch):
    """Cropping runs in this process, and finds the boxes that the test gives."""
    fixed = FixedDetector()
    monkeypatch.setattr(detectors, "choose", lambda required="": detectors.Choice("fixed", None))
    monkeypatch.setattr(detectors, "load", lambda name: fixed)

    def crop(collection, progress):
        crop_here(collection)
        collection.refresh_from_db()

    monkeypatch.setattr(crop_jobs, "crop_collection", crop)
    return fixed
