"""An analysis's result as text, JSON, data frames, figures, HTML and files."""

import base64
import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.interface import Kind
from analysis.results import DisplayTable, Result
from foundation.errors import UserError
from foundation.files.atomic import atomic_write
from foundation.options.messages import START, for_command, for_python
from foundation.progress import Progress, no_progress
from foundation.tables import writer
from foundation.tables.spec import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from analysis.datasets.dataset import Dataset

MORE_BY_FLAG = "Add --full for the other estimates, tables and notes."


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """What `facetally.analyze` returns. Print it for the full text, or display it in a notebook."""

    kind: Kind
    data: "Dataset"
    result: Result

    @property
    def summary(self) -> str:
        """The finding, in one sentence."""
        return for_python(self.result.summary)

    @property
    def notes(self) -> list[str]:
        """What to know before quoting the result."""
        return list(map(for_python, self._notes + self._details))

    @cached_property
    def tables(self) -> "dict[str, DataFrame]":
        """Unrounded, by name. Each row says whether it is from a pilot, or is simulated."""
        tables = {}
        for name, frame in self.result.tables.items():
            marks = {key: mark for key, mark in self._marks.items() if key not in frame.columns}
            tables[name] = _plain_frame(frame).assign(**marks)
        return tables

    @cached_property
    def figures(self) -> "dict[str, Figure]":
        """By name. They are drawn on first use."""
        from analysis import figures

        return {name: figures.draw(spec, self.mark) for name, spec in self.result.figures.items()}

    @property
    def mark(self) -> str:
        """A warning about where the data came from, which every figure carries too."""
        from analysis.datasets import face_sets

        marks = {
            "Pilot study": self.data.is_pilot,
            "Simulated data": self.data.is_simulated,
            "Labelled by a machine": self.data.is_machine,
            face_sets.MARK: face_sets.uses_set_labels(self.data),
        }
        return ". ".join(text for text, applies in marks.items() if applies)

    def to_dict(self) -> dict[str, Any]:
        """Every number, unrounded: what `facetally analyze --json` prints."""
        head = {"kind": self.kind.name, "source": self.data.source, **self._marks}
        head |= {"read_as": self.data.read_as.to_dict(), "summary": self.result.summary}
        headline = self.result.headline
        head |= {"headline": headline and headline.as_headline(), "findings": self.result.findings}
        notes = self._notes + self._details
        tail: dict[str, Any] = {"dropped": dict(+self.data.dropped), "notes": notes}
        if self.data.non_binary_faces:
            tail["non_binary_faces"] = self.data.non_binary_faces
        if taken := self.result.numbers.keys() & {*head, *tail}:
            raise ValueError(f"{self.kind.name} uses keys that every result has: {taken}")
        return to_plain({**head, **self.result.numbers, **tail}, for_python)

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def to_text(self, render: Callable[[str], str] = for_command, *, full: bool = True) -> str:
        """The headline and its checks, and then, if `full`, everything else."""
        paragraphs = [
            "\n".join(self.data.read_as.lines()),
            self.mark and f"{self.mark}.",
            self.result.summary,
            self._basis,
            *(_text_table(table, render) for table in self._checks),
            self._dropped_text,
            *self._notes,
        ]
        if full:
            paragraphs += [*(_text_table(table, render) for table in self._folded), *self._details]
        elif self._folded or self._details:
            paragraphs.append(MORE_BY_FLAG)
        return render("\n\n".join(filter(None, paragraphs)))

    def to_page(self) -> dict[str, Any]:
        """What the templates show, and a run stores. Mentions of options are not yet rendered."""
        return to_plain(
            {
                "title": self.kind.title,
                "mark": self.mark,
                "simulated": self.data.is_simulated,
                "machine": self.data.is_machine,
                "read_as": self.data.read_as.lines(),
                "together": self.data.read_as.together,
                "summary": self.result.summary,
                "basis": self._basis,
                "checks": self._checks,
                "shown": self._folded,
                "figures": {name: spec.description for name, spec in self.result.figures.items()},
                "tables": list(self.result.tables),
                "dropped": dict(+self.data.dropped),
                "notes": self._notes,
                "details": self._details,
                "review": self.result.review,
            }
        )

    def save(self, folder: str | PathLike[str], progress: Progress = no_progress) -> None:
        """Write the text, the JSON, each table as CSV, and each figure as SVG, PDF and PNG."""
        if not isinstance(folder, str | PathLike) or not str(folder).strip():
            raise UserError(f"Give the path of a folder to save to, not {folder!r}.")
        files = {
            f"{self.kind.name}.json": self.to_json().encode() + b"\n",
            f"{self.kind.name}.txt": self.to_text().encode() + b"\n",
            **dict(self.figure_files(progress)),
        }
        try:
            path = Path(folder).expanduser()
            path.mkdir(parents=True, exist_ok=True)
            for name, content in files.items():
                with atomic_write(path / name) as file:
                    file.write(content)
        except (OSError, RuntimeError, ValueError) as error:  # The last two: "~nobody", or a NUL.
            cause = getattr(error, "strerror", None) or str(error).rstrip(".")
            raise UserError(f"{folder} cannot be written: {cause}.") from error
        for name, frame in self.tables.items():
            writer.save(Table.from_frame(frame), path / f"{name}.csv")

    def figure_files(self, progress: Progress = no_progress) -> Iterator[tuple[str, bytes]]:
        from analysis import figures

        for done, (name, spec) in enumerate(self.result.figures.items()):
            progress("Drawing the figures", done, len(self.result.figures))
            for file_format, content in figures.render(spec, self.mark).items():
                yield f"{name}.{file_format}", content

    def __str__(self) -> str:
        return self.to_text(for_python)

    def __repr__(self) -> str:
        lines = [
            f"<Report: {self.kind.name} of {self.data.source}>",
            self.mark and f"{self.mark}.",
            self.summary,
            f"tables: {', '.join(self.result.tables) or 'none'}",
            f"figures: {', '.join(self.result.figures) or 'none'}",
        ]
        return "\n".join(filter(None, lines))

    def _repr_html_(self) -> str:
        from analysis import figures

        parts = [
            _tag("h3", self.kind.title),
            _tag("p", " ".join(self.data.read_as.lines())),
            _tag("p", self.mark and f"{self.mark}.", ' style="color: #c0392b"'),
            _tag("p", self.result.summary, ' style="font-weight: bold"'),
            _tag("p", self._basis),
        ]
        images = []
        for name, spec in self.result.figures.items():
            figure, alt = self.figures[name], escape(for_python(spec.description))
            image = base64.b64encode(figures.to_png(figure, dpi=200)).decode()
            images.append(
                f'<img src="data:image/png;base64,{image}" alt="{alt}" '
                f'width="{figure.get_figwidth() * 100:.0f}" style="max-width: 100%; height: auto">'
                + _tag("p", spec.description)
            )
        parts += [*images[:1], *map(_html_table, self._checks)]
        parts += (_tag("p", text) for text in [self._dropped_text, *self._notes])
        folded = [*images[1:], *map(_html_table, self._folded)]
        if folded := folded + [_tag("p", text) for text in self._details]:
            parts.append(f"<details><summary>The full result</summary>{''.join(folded)}</details>")
        # The classes stop a notebook from typesetting "$5 to $10" as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    @property
    def _marks(self) -> dict[str, Any]:
        marks = {"pilot": bool(self.data.is_pilot), "simulated": bool(self.data.is_simulated)}
        return {**marks, "machine_labelled": True} if self.data.is_machine else marks

    @property
    def _notes(self) -> list[str]:
        return list(dict.fromkeys(self.data.notes + self.result.notes))

    @property
    def _details(self) -> list[str]:
        return [note for note in dict.fromkeys(self.result.details) if note not in self._notes]

    @property
    def _checks(self) -> list[DisplayTable]:
        return [table for table in self.result.shown if table.is_check]

    @property
    def _folded(self) -> list[DisplayTable]:
        return [table for table in self.result.shown if not table.is_check]

    @property
    def _basis(self) -> str:
        """The method and the population, where the summary's estimates share them."""
        summed_up = [self.result.headline] if self.result.headline else self.result.findings
        lines = {f"Method: {one.method}. It speaks for {one.population}." for one in summed_up}
        return lines.pop() if len(lines) == 1 else ""

    @property
    def _dropped_text(self) -> str:
        counts = "; ".join(f"{n:,} ({reason})" for reason, n in (+self.data.dropped).items())
        return counts and f"Rows left out: {counts}."


def to_plain(value: Any, render: Callable[[str], str] = str) -> Any:
    """In JSON's types, unrounded, with text passed through `render`. NaN and infinity are None."""
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, str):
        return render(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {str(to_plain(key, render)): to_plain(item, render) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item, render) for item in value]
    if hasattr(value, "columns"):
        return to_plain(value.to_dict("records"), render)
    if hasattr(value, "tolist"):
        return to_plain(value.tolist(), render)
    return None if type(value).__name__ in ("NAType", "NaTType") else value


def _plain_frame(frame: "DataFrame") -> "DataFrame":
    """A copy with the same values that the JSON would have."""
    import pandas as pd

    plain = frame.reset_index(drop=True).rename(columns=str)
    for position, (_, cells) in enumerate(plain.items()):
        if cells.dtype.kind == "f":
            plain.isetitem(position, cells.mask(cells.abs() == math.inf).array)
        elif cells.dtype == object:
            values = pd.Series([to_plain(cell, for_python) for cell in cells], dtype=object)
            plain.isetitem(position, values.to_numpy())
        elif isinstance(cells.dtype, pd.StringDtype) and cells.str.contains(START).any():
            plain.isetitem(position, cells.map(for_python, na_action="ignore").array)
    return plain


def _text_table(table: DisplayTable, render: Callable[[str], str]) -> str:
    rows = to_plain([table.columns, *table.rows], render)  # Before their widths are measured.
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            cell.rjust(width) if index else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )
    return "\n".join(filter(None, [table.title, *lines, table.note]))


def _html_table(table: DisplayTable) -> str:
    def row(tag: str, cells: list[str]) -> str:
        first, *others = (escape(for_python(cell)) for cell in cells)
        rest = "".join(f"<{tag}>{cell}</{tag}>" for cell in others)
        return f'<tr><th style="text-align: left">{first}</th>{rest}</tr>'

    head, body = row("th", table.columns), "".join(row("td", cells) for cells in table.rows)
    grid = f'<table class="dataframe"><thead>{head}</thead><tbody>{body}</tbody></table>'
    return _tag("h4", table.title) + grid + _tag("p", table.note)


def _tag(name: str, text: str, attributes: str = "") -> str:
    return text and f"<{name}{attributes}>{escape(for_python(text))}</{name}>"
