"""Real models for tests, fetched once into the hub's cache, where the product finds them."""

from functools import cache

import pytest
from django.test import override_settings

from foundation.errors import UserError
from foundation.ml import hub


@cache
def model(name):
    """The name, once the model is at hand. Without it, or the extra, the test skips."""
    try:
        with override_settings(OFFLINE=False):
            hub.find_model_folder(name)
    except UserError as error:
        pytest.skip(str(error))
    return name
