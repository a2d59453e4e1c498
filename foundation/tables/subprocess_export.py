"""To be deleted once every table is declared."""

from typing import Any

LARGE = 20_000


def SubprocessExport(make: Any, **arguments: Any) -> Any:
    return make(**arguments)
