"""Run an analysis and put its result in the forms that people and programs read."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.interface import Kind, Settings
from analysis.results import DisplayTable, Result, Step, TooLittleData, no_step
from analysis.stored import loaders
from audits.models import Audit
from corpus.models import Collection
from crowd.models import Study
from foundation.errors import UserError, suggest
from foundation.files import storage
from foundation.tables import writer
from foundation.tables.writer import Table

if TYPE_CHECKING:
    from analysis.datasets.dataset import Dataset

Input = Study | Audit | Collection | Sequence[Path]


def analyse(
    kind: Kind,
    source: Input,
    settings: Settings | None = None,
    chosen: Mapping[str, str] | None = None,
    step: Step = no_step,
) -> "Report":
    settings = settings or kind.settings()
    return Report.of(kind, load(kind, source, settings, chosen or {}, step), settings)


def load(
    kind: Kind, source: Input, settings: Settings, chosen: Mapping[str, str], step: Step = no_step
) -> "Dataset":
    return prepare(kind, read(kind, source, settings, chosen, step), chosen, step)


def read(
    kind: Kind, source: Input, settings: Settings, chosen: Mapping[str, str], step: Step
) -> "Dataset":
    check_roles(kind, chosen)
    step("Reading the data")
    if isinstance(source, Study | Audit | Collection):
        return loaders.load(kind, source, settings)
    return _from_files(kind, source, chosen, settings)


def prepare(kind: Kind, data: "Dataset", chosen: Mapping[str, str], step: Step) -> "Dataset":
    """Apart from reading, since several kinds may each take a copy of one table."""
    for name in chosen.values():
        data.require_column(name)
    data.roles, data.chosen, data.progress = {**data.roles, **kind.roles}, dict(chosen), step
    return data


def check_roles(kind: Kind, chosen: Mapping[str, str]) -> None:
    for role in chosen:
        if role not in kind.roles:
            raise UserError(f"{kind.name} has no role '{role}'. {suggest(role, kind.roles)}")


def _from_files(
    kind: Kind, paths: Sequence[Path], chosen: Mapping[str, str], settings: Settings
) -> "Dataset":
    from analysis.datasets.sources import read_inputs

    if len({path.resolve() for path in paths}) < len(paths):
        raise UserError("A file is named twice, which would count its rows twice.")
    if own := getattr(kind.code, "read_inputs", None):
        return own(paths, chosen, settings)
    return read_inputs(paths, kind.roles, chosen, mixed=kind.mixed_files)


@dataclass(frozen=True)
class Report:
    kind: Kind
    data: "Dataset"
    result: Result

    @classmethod
    def of(cls, kind: Kind, data: "Dataset", settings: Settings) -> "Report":
        data.progress("Computing")
        try:
            return cls(kind, data, kind.code.run(data, settings))
        except TooLittleData as why:
            return cls(kind, data, Result(str(why)))

    @property
    def mark(self) -> str:
        from analysis.datasets import face_sets

        flags = {"Pilot study": self.data.is_pilot, "Simulated data": self.data.is_simulated}
        flags["Labelled by a machine"] = self.data.is_machine
        flags[face_sets.MARK] = face_sets.uses_set_labels(self.data)
        return ". ".join(words for words, applies in flags.items() if applies)

    @property
    def _machine_mark(self) -> dict[str, bool]:
        return {"machine_labelled": True} if self.data.is_machine else {}

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(self.data.notes + self.result.notes))

    def as_json(self) -> dict[str, Any]:
        head = {
            "kind": self.kind.name,
            "source": self.data.source,
            "pilot": self.data.is_pilot,
            "simulated": self.data.is_simulated,
            **self._machine_mark,
            "summary": self.result.summary,
        }
        tail: dict[str, Any] = {"dropped": dict(+self.data.dropped), "notes": self.notes}
        if self.data.non_binary_faces:
            tail["non_binary_faces"] = self.data.non_binary_faces
        if taken := self.result.numbers.keys() & {*head, *tail}:
            raise ValueError(f"{self.kind.name} uses names that every result has: {taken}")
        return plain({**head, **self.result.numbers, **tail})

    def json_text(self) -> str:
        return json.dumps(self.as_json(), indent=2, allow_nan=False)

    def for_page(self) -> dict[str, Any]:
        return plain(
            {
                "kind": self.kind.name,
                "title": self.kind.title,
                "mark": self.mark,
                "simulated": self.data.is_simulated,
                "machine": self.data.is_machine,
                "summary": self.result.summary,
                "shown": self.result.shown,
                "figures": {name: one.description for name, one in self.result.figures.items()},
                "tables": list(self.result.tables),
                "dropped": dict(+self.data.dropped),
                "notes": self.notes,
                "review": self.result.review,
            }
        )

    def as_text(self) -> str:
        dropped = "; ".join(f"{n:,} ({reason})" for reason, n in (+self.data.dropped).items())
        paragraphs = [
            self.mark and f"{self.mark}.",
            self.result.summary,
            *map(_aligned, self.result.shown),
            dropped and f"Rows left out: {dropped}.",
            *self.notes,
        ]
        return "\n\n".join(filter(None, paragraphs))

    def figure_files(self) -> Iterator[tuple[str, bytes]]:
        from analysis import figures

        for done, (name, drawing) in enumerate(self.result.figures.items()):
            self.data.progress("Drawing the figures", done, len(self.result.figures))
            for file_format, content in figures.render(drawing, self.mark).items():
                yield f"{name}.{file_format}", content

    def save(self, folder: Path) -> None:
        files = {
            f"{self.kind.name}.json": self.json_text().encode() + b"\n",
            f"{self.kind.name}.txt": self.as_text().encode() + b"\n",
            **dict(self.figure_files()),
        }
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for name, content in files.items():
                with storage.replacing(folder / name) as file:
                    file.write(content)
        except OSError as error:
            raise UserError(f"{folder} cannot be written: {error.strerror}.") from error
        for name, table in self.tables():
            writer.save(table, folder / f"{name}.csv")

    def tables(self) -> Iterator[tuple[str, Table]]:
        """Every row says whether it comes from a pilot or from simulated answers."""
        for name, table in self.result.tables.items():
            if not isinstance(table, Table):
                cells = table.astype(object).where(table.notna(), None)
                table = Table(list(map(str, table.columns)), cells.itertuples(False, None))
            yield name, self._marked(table)

    def _marked(self, table: Table) -> Table:
        marks = {"pilot": bool(self.data.is_pilot), "simulated": bool(self.data.is_simulated)}
        marks |= self._machine_mark
        added = {name: mark for name, mark in marks.items() if name not in table.columns}
        rows = ([*map(plain, row), *added.values()] for row in table.rows)
        return Table([*table.columns, *added], rows)


def plain(value: Any) -> Any:
    """In JSON's own types, unrounded. What is not a finite number becomes None."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {str(plain(key)): plain(one) for key, one in value.items()}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if hasattr(value, "columns"):
        return plain(value.to_dict("records"))
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return None if type(value).__name__ in ("NAType", "NaTType") else value


def _aligned(table: DisplayTable) -> str:
    rows = [table.columns, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            cell.rjust(width) if index else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )
    return "\n".join(filter(None, [table.title, *lines, table.note]))
