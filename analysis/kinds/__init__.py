"""A module a kind of analysis, each with `run(data, options) -> Result`.

They are imported when first run, since pandas and scipy are slow to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from analysis.results import Options, Result

if TYPE_CHECKING:
    from analysis.data import Data

TITLES = {"agreement": "Agreement", "age-gap": "Age gap", "consensus": "Consensus"}


def run(kind: str, data: "Data", options: Options) -> Result:
    return import_module(f"{__name__}.{kind.replace('-', '_')}").run(data, options)
