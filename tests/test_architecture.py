import ast
import subprocess
import sys
from graphlib import TopologicalSorter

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
LIBRARY = [f"analysis.{name}" for name in ("datasets", "stats", "kinds", "figures")]
LIBRARY += ["foundation.tables"]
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


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def imported_names(node):
    """Those inside functions count too. Those that only a type checker follows do not."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert not node.level, "Imports are absolute."
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported_names(child)


@pytest.fixture(scope="module")
def imports():
    """For each of our modules, the modules of ours and the other packages that it imports."""
    paths = {module_name(path): path for app in APPS for path in (ROOT / app).rglob("*.py")}

    def resolve(name):
        while name not in paths and "." in name:
            name = name.rpartition(".")[0]
        return name

    return {
        module: set(map(resolve, imported_names(ast.parse(path.read_bytes())))) - {module}
        for module, path in paths.items()
    }


def app_of(module):
    return module.partition(".")[0]


@pytest.mark.parametrize("app", sorted(APPS))
def test_imports_point_one_way(app, imports):
    level = next(level for level, layer in enumerate(LAYERS) if app in layer)
    barred = (set().union(*LAYERS[level:]) - {app}) | {"tests", "benchmarks"}
    own = [module for module in imports if app_of(module) == app]
    assert [(a, b) for a in own for b in imports[a] if app_of(b) in barred] == []


def test_there_is_no_import_cycle(imports):
    assert len(list(TopologicalSorter(imports).static_order())) > 100


@pytest.mark.parametrize("package", LIBRARY)
def test_the_library_imports_neither_django_nor_another_app(package, imports):
    """It may use the parts of `foundation` that are free of Django, such as the table reader."""
    chains = {module: [module] for module in imports if f"{module}.".startswith(f"{package}.")}
    assert chains
    for module in (waiting := list(chains)):
        parent = module.rpartition(".")[0] or module
        for name in (imports.get(module, set()) | {parent}) - chains.keys():
            chains[name] = [*chains[module], name]
            waiting.append(name)
    barred = APPS - {"analysis", "foundation"} | {"django", "rest_framework"}
    assert [chain for name, chain in chains.items() if app_of(name) in barred] == []


def test_start_up_loads_no_heavy_library(installation):
    environment = {**installation.environment, "DJANGO_SETTINGS_MODULE": "tests.settings"}
    printed = subprocess.check_output([sys.executable, "-c", START_UP], cwd=ROOT, env=environment)
    loaded = set(printed.decode().split())
    assert "corpus.views.collections" in loaded
    assert loaded & HEAVY == set()
