"""Whatever the manual points to is there, and so is every page that the code names."""

import re

import pytest

from tests.docs import manual
from tests.support.reference import ROOT

SOURCE_ENDINGS = {".py", ".html", ".js", ".toml", ".yaml", ".env"}

each_page = pytest.mark.parametrize("page", manual.PAGES, ids=manual.name_of)


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = (page.parent / path).resolve() if path else page
    return target.exists() and (not anchor or anchor in manual.anchors(manual.read(target)))


@each_page
def test_links_and_anchors_resolve(page):
    own = [link for link in manual.links(manual.read(page)) if not link.startswith("https://")]
    assert [link for link in own if not resolves(link, page)] == []


@each_page
def test_blocks_name_their_language_and_tables_are_whole(page):
    text = manual.read(page)
    assert "```" not in manual.prose(text)
    assert all(any(row.values()) for row in manual.table_rows(text))


@each_page
def test_the_repositorys_paths_exist(page):
    folders = "|".join(re.escape(one.name) for one in ROOT.iterdir() if one.is_dir())
    spans = manual.code_spans(manual.read(page))
    paths = [span for span in spans if re.fullmatch(rf"({folders})/[\w./-]*", span)]
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_lists_every_page():
    listed = {ROOT / link.partition("#")[0] for link in manual.links(manual.read("README.md"))}
    assert [page for page in manual.PAGES[1:] if page not in listed] == []


def test_pages_that_the_code_names_exist():
    folders = [one for one in ROOT.iterdir() if one.is_dir() and not one.name.startswith(".")]
    sources = [path for one in folders for path in one.rglob("*") if path.suffix in SOURCE_ENDINGS]
    named = {
        link
        for path in [ROOT / "Makefile", *sources]
        for link in re.findall(r"\bdocs/[\w/-]+\.md(?:#[\w-]+)?", manual.read(path))
    }
    assert "docs/running.md" in named
    assert [link for link in named if not resolves(link, ROOT / "README.md")] == []
