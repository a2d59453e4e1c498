"""The typed table that an analysis reads, and the accessors for its cells."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype, is_integer_dtype, is_object_dtype

from analysis.datasets import coding, parsers
from analysis.datasets.readings import ReadAs
from analysis.interface import COMMON_ROLES, Role
from foundation.errors import UserError, suggest
from foundation.options.messages import mention_column
from foundation.progress import Progress, no_progress
from foundation.tables import values
from foundation.tables.layouts.base import Layout
from foundation.tables.reader import column_key, find_column

Cell = str | float | bool | date
"""A missing cell is ""."""
Mask = pd.Series | np.ndarray
"""True or false for each row."""
Parser = Callable[[Any], Any]
"""Raises ValueError with the cause for a cell that it cannot read."""
ValueLabels = dict[str, dict[str, float]]
"""By column, each word of a labelled scale with its code, in order."""

NOT_IDS = frozenset({"", "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!"})
NOT_NUMERIC_IDS = NOT_IDS | {"NA", "N/A", "n/a", "NaN", "nan", "NULL", "null"}
ROUNDED_ID = re.compile(r"\d([.,]\d{1,5})?E\+[1-9]\d")
UNITS_AND_SEPARATORS = dict.fromkeys(map(ord, "%$€£,.'’ "))


@dataclass
class Dataset:
    source: str
    frame: pd.DataFrame
    """Indexed by (file, row number). A column has any dtype, and may mix text with typed values,
    so its cells are read only through the accessors below."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The column that the user chose for each role, or "" for none."""
    found: dict[str, str] = field(default_factory=dict)
    """Likewise, what the layout or the values showed. Other roles are found by their names."""
    questions: dict[str, str] = field(default_factory=dict)
    """The column of each question other than gender and age, by its name."""
    within: list[str] | None = None
    """The columns within which faces' ids restart, once that is known."""
    read_as: ReadAs = field(default_factory=ReadAs)
    layout: Layout | None = None
    value_labels: ValueLabels = field(default_factory=dict)
    repeated: Mapping[str, str] = field(default_factory=dict)
    """By `column_key`, the error to raise if a name that several columns have is used."""
    passed_over: Mapping[str, str] = field(default_factory=dict)
    """By role, why a column with its usual name was not given it."""
    is_one_of_several: bool = False
    genders: list[str] = field(default_factory=list)
    """The genders that a study's coders could choose."""
    age_bins: list[str] = field(default_factory=list)
    """The words that a study's coders saw for its age bins."""
    wave: str = ""
    """The column that tells apart several labellings of the same faces, if there were several."""
    inputs_column: str = ""
    """With several inputs, the column that names each row's."""
    is_relabelled: bool = False
    """Whether the inputs are labellings of the same faces, as two studies of a collection are."""
    related: dict[str, "Dataset"] = field(default_factory=dict)
    """Other tables of the same study or audit, by name."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Plain values that a stored source knows and its table does not hold."""
    columns_by_file: dict[str, list[str]] = field(default_factory=dict)
    semicolon_files: Collection[str] = ()
    """The files in which a point may separate thousands."""
    is_pilot: bool = False
    is_simulated: bool = False
    is_machine: bool = False
    """Whether a model's labels are used in place of people's."""
    non_binary_faces: int = 0
    """How many faces a study closed as non-binary."""
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    offered: list[str] = field(default_factory=list)
    """The columns that a form offers. A kind that joins or derives more adds them."""
    progress: Progress = no_progress

    def __post_init__(self) -> None:
        self.roles = {**COMMON_ROLES, **self.roles}
        self.offered = self.offered or list(self.frame.columns)

    @property
    def is_own(self) -> bool:
        """Whether we stored or exported it, so that its columns mean what they say."""
        is_stored = any(reading.is_stored for reading in self.read_as.inputs[:1])
        return is_stored or bool(self.find_column("study_hash"))

    def copy(self) -> "Dataset":
        """For a second analysis, which drops rows for its own reasons."""
        other = copy(self)
        other.frame, other.dropped = self.frame.copy(deep=False), self.dropped.copy()
        other.notes, other.offered = list(self.notes), list(self.offered)
        other.found = dict(self.found)
        other.read_as = replace(self.read_as, inputs=list(self.read_as.inputs))
        return other

    def view(self, frame: pd.DataFrame) -> "Dataset":
        """Some of its rows or columns, to read with the accessors."""
        return replace(self, frame=frame)

    def inherit_marks(self, other: "Dataset") -> None:
        self.is_pilot |= other.is_pilot
        self.is_simulated |= other.is_simulated
        self.is_machine |= other.is_machine

    def split_by_file(self) -> list["Dataset"]:
        """Each part has only its file's columns. The parts share `dropped` and `notes`."""
        files = self.frame.index.get_level_values(0)
        return [
            replace(self, source=file, frame=self.frame.loc[files == file, columns])
            for file, columns in self.columns_by_file.items()
        ] or [self]

    # Finding columns

    def column(self, role: str) -> str | None:
        if role in self.chosen:
            return self.find_column(self.chosen[role]) if self.chosen[role] else None
        if role in self.found:
            column = self.found[role]
            is_free = column not in self.chosen.values()
            return column if is_free and column in self.frame.columns else None
        return next(iter(self.named_columns(role)), None)

    def named_columns(self, role: str) -> list[str]:
        """Those that have one of the role's usual names and no other role, the likeliest first."""
        by_key = {column_key(column): column for column in reversed(self.frame.columns)}
        taken = map(column_key, [*self.chosen.values(), *self.found.values()])
        free = by_key.keys() - taken
        keys = dict.fromkeys(map(column_key, self.roles[role].usual_names))
        return [by_key[key] for key in keys if key in free]

    def match_role(self, role: str, columns: Mapping[str, str]) -> str:
        """Of these columns, by name, the one whose name is usual for the role, or ""."""
        at = find_column(columns, self.roles[role].usual_names)
        return "" if at is None else list(columns.values())[at]

    def list_roles(self) -> dict[str, str]:
        """The column of each role that a user might choose, where it has one."""
        listed = (name for name, role in self.roles.items() if role.listed)
        return {role: column for role in listed if (column := self.column(role))}

    def check_chosen(self) -> None:
        for name in filter(None, self.chosen.values()):
            if not self.find_column(name):
                self.require_column(name)

    def study_columns(self) -> list[str]:
        return [column for column in self.columns_of(["study"]) if len(self.distinct(column)) > 1]

    def id_scope(self) -> list[str]:
        return self.study_columns() if self.within is None else self.within

    def columns_of(self, roles: Iterable[str]) -> list[str]:
        """Skips a role that the kind does not have, or that no column plays."""
        return [column for role in roles if role in self.roles and (column := self.column(role))]

    def require(self, role: str) -> str:
        if (column := self.column(role)) is None:
            raise self.missing_column_error(role)
        return column

    def find_column(self, name: str) -> str | None:
        """The table's own spelling of a column's name."""
        if name in self.frame.columns:
            return name
        key = column_key(name)
        return next((column for column in self.frame.columns if column_key(column) == key), None)

    def require_column(self, name: str) -> str:
        if (at := find_column(self.frame.columns, [name], self.repeated)) is not None:
            return str(self.frame.columns[at])
        hint = suggest(name, self.frame.columns)
        raise UserError(f"{self.source} has no column '{name}'. {hint}")

    # Reading cells as labels. The number 7.0 is the label "7", and a missing cell is "".

    def factorize(self, column: str) -> tuple[np.ndarray, list[str]]:
        """Each row's position among the distinct labels, which are in order of appearance."""
        codes, cells = self._factorize_cells(column)
        labels = list(map(str if is_integer_dtype(self._dtype(column)) else values.to_text, cells))
        distinct = list(dict.fromkeys(labels))
        if len(distinct) < len(labels):  # Files of different formats may give both 7 and "7".
            codes = coding.recode(codes, labels, distinct)
        return codes, distinct

    def text(self, column: str) -> pd.Series:
        codes, labels = self.factorize(column)
        return pd.Series(np.array(labels, dtype=object)[codes], self.frame.index, dtype=object)

    def distinct(self, column: str) -> list[str]:
        return self.factorize(column)[1]

    def is_blank(self, column: str) -> np.ndarray:
        cells = self.frame[column]
        blank = cells.isna() | cells.isin([""]) if cells.dtype.kind == "O" else cells.isna()
        return blank.to_numpy(bool, copy=True)

    def codes(self, column: str) -> np.ndarray:
        """From 0, equal where the labels are equal."""
        if is_object_dtype(self._dtype(column)):
            return self.factorize(column)[0]
        cells, blank = self.frame[column], self.is_blank(column)
        if cells.dtype.kind == "i" and not blank.any():
            return coding.renumber(cells.to_numpy(np.int64))
        codes = pd.factorize(cells)[0]
        return pd.factorize(np.where(blank, -1, codes))[0] if blank.any() else codes

    def ids(self, column: str) -> np.ndarray:
        """`codes`, rejecting any cell that would merge several faces or people into one."""
        if is_integer_dtype(self._dtype(column)) and not self.frame[column].hasnans:
            return self.codes(column)
        codes, labels = self.factorize(column)
        # A coder's initials may be NA. Among numbers, NA can only be a missing value.
        invalid = NOT_NUMERIC_IDS if any(map(values.looks_like_number, labels[:5])) else NOT_IDS
        if not invalid.isdisjoint(labels):
            code, label = next(pair for pair in enumerate(labels) if pair[1] in invalid)
            what = f"'{label}', not an id" if label else "empty"
            raise UserError(f"{self.locate(codes == code)}: the {column} is {what}.")
        if self.columns_by_file:
            self._reject_rounded_ids(column, codes, labels)
        return codes

    def _reject_rounded_ids(self, column: str, codes: np.ndarray, labels: list[str]) -> None:
        if self._dtype(column).kind == "f":
            # A spreadsheet keeps 6 digits of a long id, and a float keeps 15.
            rounded = (
                label
                for label in labels
                if (size := abs(float(label))) >= 2**53
                or (size >= 1e11 and size == float(f"{size:.5e}"))
            )
        else:
            rounded = (label for label in labels if ROUNDED_ID.fullmatch(label))
        if label := next(rounded, ""):
            cause = (
                f"a long id has been rounded to '{label}'. Open the original again, with this "
                "column as text"
            )
            raise self.cell_error(column, codes == labels.index(label), cause)

    # Reading cells as values. Only text is parsed, once per distinct cell.

    def parse(
        self,
        column: str,
        from_text: Parser,
        from_number: Parser | None = None,
        from_date: Parser | None = None,
        missing: Any = None,
    ) -> pd.Series:
        """Each row's value. A boolean goes to `from_number`.

        A typed cell for which there is no parser is taken as a label, and goes to `from_text`.
        """
        codes, parsed = self._parse_distinct(column, from_text, from_number, from_date, missing)
        return pd.Series(parsed).take(codes).set_axis(self.frame.index)

    def encode(
        self, column: str, from_text: Parser, from_number: Parser | None = None, missing: Any = None
    ) -> tuple[np.ndarray, list[Any]]:
        """`parse`, as each row's position among the sorted values. None has the code -1."""
        codes, parsed = self._parse_distinct(column, from_text, from_number, None, missing)
        scale = sorted(set(parsed) - {None})
        return coding.recode(codes, parsed, scale), scale

    def is_numeric(self, column: str) -> bool:
        """Whether most cells are numbers, so that a mistyped one is reported as an error.

        A number with a unit or separators counts. `numbers` then reads it or says why it cannot.
        """
        if is_any_real_numeric_dtype(self._dtype(column)):
            return bool(self.frame[column].notna().any())
        codes, are_numbers = self._parse_distinct(
            column,
            lambda text: values.looks_like_number(text.translate(UNITS_AND_SEPARATORS)),
            from_number=lambda number: not isinstance(number, bool),
            from_date=lambda _: False,
        )
        votes = np.array([{True: 1, False: -1, None: 0}[answer] for answer in are_numbers], np.int8)
        return bool(votes[codes].sum() > 0)

    def numbers(self, column: str) -> pd.Series:
        """Floats, with NaN for a missing cell."""
        if not is_any_real_numeric_dtype(self.frame[column].dtype):
            parsed = self.parse(column, self.number_parser(column), parsers.check_number)
            return parsed.astype(float)
        numbers = self.frame[column].to_numpy(float, na_value=np.nan, copy=True)
        self.reject(column, np.abs(numbers) >= values.LARGEST, "a number")
        return pd.Series(numbers, self.frame.index)

    def encode_numbers(self, column: str) -> tuple[np.ndarray, list[float]]:
        return self.encode(column, self.number_parser(column), parsers.check_number)

    def numbers_within(self, column: str, low: float, high: float, meaning: str) -> np.ndarray:
        numbers = self.numbers(column).to_numpy()
        self.reject(column, (numbers < low) | (numbers > high), meaning)
        return numbers

    def counts(self, column: str) -> pd.Series:
        counts = self.parse(column, parsers.parse_count, parsers.check_count)
        if counts.isna().any():
            raise UserError(f"{self.locate(counts.isna())}: {column} is empty. Write 0 for none.")
        return counts.astype(int)

    def booleans(self, column: str) -> pd.Series:
        """1.0 for yes, 0.0 for no and NaN for a missing cell."""
        return self.parse(column, values.parse_boolean, parsers.check_boolean).astype(float)

    def number_parser(self, column: str) -> Callable[[str], float]:
        """For the column's text cells. Each file has its own decimal mark."""
        if len(self.columns_by_file) < 2:
            return _number_parser(self.frame, column, bool(self.semicolon_files))
        by_text: dict[str, list[Callable[[str], float]]] = {}
        for file, rows in self.frame.groupby(level=0):
            parser = _number_parser(rows, column, file in self.semicolon_files)
            for text in _text_cells(rows[column]):
                by_text.setdefault(text, []).append(parser)

        def parse_number(text: str) -> float:
            first, *others = {parser(text) for parser in by_text.get(text, [values.number])}
            if others:
                raise ValueError(
                    f"'{text}' means another number in another file. Save the files with the same "
                    "decimal mark"
                )
            return first

        return parse_number

    def _dtype(self, column: str) -> Any:
        dtype = self.frame[column].dtype
        return dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype

    def _factorize_cells(self, column: str) -> tuple[np.ndarray, list[Cell]]:
        codes, distinct = pd.factorize(self.frame[column], use_na_sentinel=False)
        cells = distinct.tolist()
        for position in np.flatnonzero(distinct.isna()):
            cells[position] = ""
        return codes, cells

    def _parse_distinct(
        self,
        column: str,
        from_text: Parser,
        from_number: Parser | None,
        from_date: Parser | None,
        missing: Any = None,
    ) -> tuple[np.ndarray, list[Any]]:
        def parse_cell(cell: Cell) -> Any:
            if from_number and isinstance(cell, int | float):
                return from_number(cell)
            if from_date and isinstance(cell, date):
                return from_date(cell)
            text = values.to_text(cell)
            return missing if values.is_missing(text) else from_text(text)

        codes, cells = self._factorize_cells(column)
        parsed: list[Any] = []
        for code, cell in enumerate(cells):
            try:
                parsed.append(parse_cell(cell))
            except ValueError as error:
                raise self.cell_error(column, codes == code, str(error)) from None
        return codes, parsed

    # Reporting errors

    def missing_column_error(self, *roles: str) -> UserError:
        texts = self.layout.question_texts if self.layout else {}
        asked = self.layout.answers.values() if self.layout else ()
        columns = sorted(self.frame.columns, key=lambda n: n not in (*asked, *self.questions))
        names = (f"{n} (“{texts[n][:60]}”)" if n in texts and n in asked else n for n in columns)
        return UserError(
            f"{self.source} has no column for the {roles[0]}. Its columns are: "
            f"{', '.join(names)}. Name the right one with "
            + " or ".join(map(self.mention_column, roles))
            + f". {self.passed_over.get(roles[0], '')}".rstrip()
        )

    def mention_column(self, role: str, column: str | None = None) -> str:
        return mention_column(f"{self.source}:{role}" if self.is_one_of_several else role, column)

    def locate(self, rows: Mask) -> str:
        """The file and row number of the first of these rows."""
        index = rows.index if isinstance(rows, pd.Series) else self.frame.index
        file, number = index[int(np.argmax(np.asarray(rows)))]
        return f"{file}, row {number}"

    def cell_error(self, column: str, rows: Mask, cause: str) -> UserError:
        return UserError(f"{self.locate(rows)}, column {column}: {cause}.")

    def reject(self, column: str, rows: Mask, meaning: str) -> None:
        """Raise for the first of these rows, if there is one: its cell is not `meaning`."""
        if rows.any():
            label = self.text(column).to_numpy()[np.asarray(rows)][0]
            raise self.cell_error(column, rows, f"'{label}' is not {meaning}")

    # Dropping rows

    def drop(self, rows: Mask, reason: str) -> None:
        self.drop_each({reason: rows})

    def drop_each(self, by_reason: Mapping[str, Mask]) -> np.ndarray:
        """A row is counted under its first reason. Returns which rows were kept."""
        kept = np.ones(len(self.frame), dtype=bool)
        for reason, rows in by_reason.items():
            unwanted = np.asarray(rows, dtype=bool)
            if dropped := int((kept & unwanted).sum()):
                self.dropped[reason] += dropped
                kept &= ~unwanted
        if not kept.all():
            self.frame = self.frame[kept]
        return kept


def _text_cells(cells: pd.Series) -> list[str]:
    return [cell for cell in cells.unique() if isinstance(cell, str)]


def _number_parser(
    frame: pd.DataFrame, column: str, has_semicolons: bool
) -> Callable[[str], float]:
    whole_file = (text for name in frame.columns for text in _text_cells(frame[name]))
    return values.number_reader(_text_cells(frame[column]), whole_file if has_semicolons else None)
