import pytest

from corpus import detectors
from tests.support.images import FixedDetector


@pytest.fixture(autouse=True)
def own_files(settings, tmp_path_factory):
    settings.HOME = tmp_path_factory.mktemp("home")
    settings.MEDIA_ROOT = settings.HOME / "files"


@pytest.fixture
def detector(monkeypatch):
    fixed = FixedDetector()
    monkeypatch.setattr(detectors, "load", lambda name: fixed)
    return fixed
