import ast
import subprocess
import sys

import pytest

from tests.support.reference import ROOT

LAYERS = [
    {"foundation"},
    {"crowd", "corpus"},
    {"annotation"},
    {"experiments", "audits"},
    {"analysis"},
    {"facetally"},
]
APPS = set().union(*LAYERS)
HEAVY = {"cv2", "matplotlib", "onnxruntime", "pandas", "pyfixest", "scipy", "statsmodels", "torch"}
START_UP = """
import sys, django
from importlib import import_module
from django.core.management import get_commands, load_command_class
from facetally.cli import COMMANDS
django.setup()
import_module("facetally.urls")
for name in COMMANDS:
    load_command_class(get_commands()[name], name).create_parser("facetally", name)
print(*sys.modules)
"""


def imports_under(folder):
    """Pairs of a file and a top-level package that it imports, within functions too."""
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name.partition(".")[0]) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield path, node.module.partition(".")[0]


@pytest.mark.parametrize("app", sorted(app for app in APPS if (ROOT / app).is_dir()))
def test_imports_point_one_way(app):
    level = next(level for level, layer in enumerate(LAYERS) if app in layer)
    barred = (set().union(*LAYERS[level:]) - {app}) | {"tests", "benchmarks"}
    assert [pair for pair in imports_under(ROOT / app) if pair[1] in barred] == []


def test_statistics_know_nothing_of_django():
    assert [path for path, name in imports_under(ROOT / "analysis/stats") if name == "django"] == []


def test_start_up_loads_no_heavy_library(installation):
    environment = {**installation.environment, "DJANGO_SETTINGS_MODULE": "tests.settings"}
    printed = subprocess.check_output([sys.executable, "-c", START_UP], cwd=ROOT, env=environment)
    loaded = set(printed.decode().split())
    assert "corpus.views.collections" in loaded
    assert loaded & HEAVY == set()
