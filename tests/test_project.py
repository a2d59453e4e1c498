"""The project's own checks and lists."""

import os
import re
import subprocess
import sys
import tomllib

import pytest

from tests.support.reference import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def names(requirements):
    return {re.match(r"[\w-]*", line)[0].lower() for line in requirements}


def test_every_dependency_is_pinned():
    extras = [line for extra in PROJECT["optional-dependencies"].values() for line in extra]
    pinned = names((ROOT / "constraints.txt").read_text().splitlines())
    assert names(PROJECT["dependencies"] + extras) - pinned == {"facetally"}, (
        "Run: make constraints"
    )


def test_every_dependency_has_its_licence_listed():
    page = (ROOT / "docs/licences.md").read_text(encoding="utf-8")
    assert names(PROJECT["dependencies"]) - set(re.findall(r"[\w-]+", page.lower())) == set()


@pytest.mark.parametrize(
    ("source", "allowed"),
    [
        ("@pytest.mark.gpu\ndef test(): pytest.skip('no GPU')", True),
        ("@pytest.mark.skip\ndef test(): pass", False),
        ("pytest.importorskip('not_installed')", False),
    ],
)
def test_in_ci_only_a_gpu_test_may_skip(tmp_path, source, allowed):
    (tmp_path / "test_it.py").write_text(f"import pytest\n{source}\n")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "tests.support.no_skips"],
        cwd=tmp_path,
        env={"PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PATH": os.defpath},
        capture_output=True,
        text=True,
    )
    assert (done.returncode == 0) == allowed
    assert ("Only a test marked gpu" in done.stdout) != allowed


@pytest.mark.parametrize("listing", ["slow.txt", "on_both_databases.txt"])
def test_the_listed_tests_exist(listing):
    for line in re.findall(r"^tests/.*", (ROOT / "tests" / listing).read_text(), re.MULTILINE):
        path, _, name = line.partition("::")
        assert f"def {name}(" in (ROOT / path).read_text() if name else (ROOT / path).exists(), line


def test_the_changelog_starts_with_this_version():
    headings = re.findall(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.MULTILINE)
    assert headings[0] == PROJECT["version"]
