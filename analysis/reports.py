"""Run an analysis and put its result in the forms that people and programs read."""

from copy import copy
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from analysis import kinds
from analysis.results import Options, Result, Shown

if TYPE_CHECKING:
    from analysis.data import Data


@dataclass(frozen=True)
class Report:
    kind: str
    data: "Data"
    result: Result

    @classmethod
    def of(cls, kind: str, data: "Data", options: Options) -> "Report":
        # Each kind drops rows for reasons of its own.
        own = copy(data)
        own.dropped, own.notes = data.dropped.copy(), list(data.notes)
        return cls(kind, own, kinds.run(kind, own, options))

    @property
    def mark(self) -> str:
        flags = {"Pilot study": self.data.pilot, "Simulated data": self.data.simulated}
        return ". ".join(words for words, applies in flags.items() if applies)

    def as_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "source": self.data.source,
            "pilot": self.data.pilot,
            "simulated": self.data.simulated,
            "summary": self.result.summary,
            **self.result.numbers,
            "dropped": dict(+self.data.dropped),
            "notes": self.data.notes + self.result.notes,
        }

    def for_page(self) -> dict[str, Any]:
        return {
            **self.as_json(),
            "title": kinds.TITLES[self.kind],
            "shown": [asdict(table) for table in self.result.shown],
            "figures": {name: one.description for name, one in self.result.figures.items()},
        }

    def as_text(self) -> str:
        record = self.as_json()
        dropped = "; ".join(f"{n:,} ({reason})" for reason, n in record["dropped"].items())
        paragraphs = [
            self.mark and f"{self.mark}.",
            self.result.summary,
            *map(_aligned, self.result.shown),
            dropped and f"Rows left out: {dropped}.",
            *record["notes"],
        ]
        return "\n\n".join(filter(None, paragraphs))

    def figure_files(self) -> dict[str, bytes]:
        """By file name."""
        from analysis import figures

        return {
            f"{name}.{file_format}": content
            for name, drawing in self.result.figures.items()
            for file_format, content in figures.render(drawing, self.mark).items()
        }


def _aligned(table: Shown) -> str:
    rows = [table.columns, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(width) if index else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )
