"""Tests download nothing, so a face detector is at hand only as a package or in a folder."""

import os
from importlib.util import find_spec

import pytest

HAS_PACKAGE = find_spec("yuface") is not None

needs_package = pytest.mark.skipif(
    not HAS_PACKAGE, reason="needs yuface, which exists for Python 3.11 on x86-64 Linux and Windows"
)
needs_detector = pytest.mark.skipif(
    not HAS_PACKAGE and not os.environ.get("FACETALLY_MODELS"),
    reason="needs a face detector: set FACETALLY_MODELS (see docs/cropping.md)",
)
