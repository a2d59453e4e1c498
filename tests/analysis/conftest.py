import pytest

from tests.support.analyses import install_mean


@pytest.fixture
def mean(db, monkeypatch, settings, tmp_path):
    """The kind `mean`, and an empty store for what it keeps."""
    settings.MEDIA_ROOT = tmp_path / "stored"
    return install_mean(monkeypatch)
