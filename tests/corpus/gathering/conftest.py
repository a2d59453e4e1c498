import pytest

from corpus.gathering import hosts
from tests.support import web


@pytest.fixture
def site(settings, monkeypatch):
    monkeypatch.setattr(hosts, "RETRY_SECONDS", 0.01)
    monkeypatch.setenv("FACETALLY_SERPAPI_KEY", web.KEY)
    with web.serving(settings) as serving:
        yield serving


@pytest.fixture
def add(command, tmp_path):
    """Write a table of these lines, and add it to the collection 'c'."""

    def run(lines, *options, name="list.csv"):
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return command("images", "add", "c", tmp_path / name, *options)

    return run
