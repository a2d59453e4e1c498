"""What a run keeps of its uploads, so that the researcher can check how they were read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analysis.datasets.dataset import Dataset

ROWS, COLUMNS, CHARACTERS = 6, 60, 60


@dataclass(frozen=True)
class Preview:
    """Taken before the input is reshaped."""

    columns: list[str]
    rows: list[list[str]]

    @classmethod
    def of(cls, part: "Dataset") -> "Preview":
        top = part.view(part.frame.iloc[:ROWS, :COLUMNS])
        cells = zip(*(top.text(column) for column in top.frame.columns), strict=True)
        return cls(list(part.frame.columns), [list(map(_shorten, row)) for row in cells])


def _shorten(cell: str) -> str:
    return cell if len(cell) <= CHARACTERS else f"{cell[: CHARACTERS - 1]}…"


def describe_inputs(
    parts: Sequence["Dataset"], previews: Sequence[Preview], data: "Dataset | None"
) -> list[dict[str, Any]]:
    """`data` is None if the reading stopped at a question. The roles are then provisional."""
    readings = {reading.name: reading for reading in data.read_as.inputs} if data else {}
    described = []
    for part, preview in zip(parts, previews, strict=True):
        reading = readings.get(part.source, part.read_as.inputs[0])
        if not preview.columns:
            continue
        roles = reading.roles or part.list_roles()
        by_column: dict[str, list[str]] = {}
        for role, columns in roles.items():
            for column in [columns] if isinstance(columns, str) else columns:
                by_column.setdefault(column, []).append(role)
        described.append(
            {
                "name": part.source,
                "text": str(reading),
                "is_stored": reading.is_stored,
                "offered": list(dict.fromkeys([*preview.columns, *part.offered])),
                "found": {role: name for role, name in roles.items() if isinstance(name, str)},
                "headings": [[name, by_column.get(name, [])] for name in preview.columns[:COLUMNS]],
                "hidden_columns": max(0, len(preview.columns) - COLUMNS),
                "rows": [] if reading.is_stored else preview.rows,
            }
        )
    return described
