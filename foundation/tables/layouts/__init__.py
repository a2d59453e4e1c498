"""The layouts in which other tools and data sets save their tables, one module each."""

from collections.abc import Collection, Sequence

from foundation.tables import reader
from foundation.tables.layouts.base import Recognised
from foundation.tables.reader import RawRows
from foundation.tables.values import Row


def is_known(top: Sequence[Row]) -> bool:
    """Whether a table whose first rows these are, header included, has a known layout."""
    return False


def to_sheet(loaded: RawRows, name: str, expected: Collection[str]) -> Recognised:
    """`reader.to_sheet`, and for a known layout one row per label, with its columns kept."""
    return reader.to_sheet(loaded, name, expected), None
