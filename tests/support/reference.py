"""Real data and weights, which lie beside the checkout and are not part of it."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
FROM_R = ROOT / "tests/analysis/reference_values"
"""Values that R computed, each beside its script, so that the tests need no R."""


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"needs the reference data ../shared/{path}")
    return SHARED / path
