"""Which columns of a table about faces play which part."""

from collections.abc import Mapping, Sequence

from foundation.errors import UserError
from foundation.tables.reader import Sheet


def places(
    sheet: Sheet, names: Mapping[str, Sequence[str]], *needed: Sequence[str]
) -> dict[str, int]:
    """By role, for those that the table has. Of each group in `needed` it must have one."""
    found = {role: at for role, usual in names.items() if (at := sheet.column(usual)) is not None}
    for group in needed:
        if not found.keys() & group:
            raise UserError(
                f"{sheet.name} needs a column called {' or '.join(group)}. "
                f"It has: {', '.join(sheet.columns)}."
            )
    return found
