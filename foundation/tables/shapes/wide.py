"""Find the columns of a wide table, or ask which they are."""

from collections.abc import Collection, Sequence

from foundation.errors import UserError, suggest
from foundation.options.messages import mention
from foundation.tables.reader import column_key, find_column
from foundation.tables.shapes import doubts, grids, names, scales
from foundation.tables.shapes.base import RANGE, Across, Sample, Wide, WideOptions
from foundation.tables.shapes.scales import Cells, Columns
from foundation.wording import abridge


def find_wide(table: Sample, options: WideOptions) -> Wide | None:
    """None for a long table."""
    if options.coder_columns and options.unit_columns:
        raise UserError(f"Give {mention('coder_columns')} or {mention('unit_columns')}, not both.")
    if given := options.coder_columns or options.unit_columns:
        return _from_choice(table, "coder" if options.coder_columns else "unit", given)
    if table.coder and _has_unit(table):
        return None
    free = {
        name: cells
        for name in table.free
        if not (names.is_never_an_answer(name) or names.suggests(names.CODER_TRAIT, name))
        and (cells := Cells(table.cells[name])).given
    }
    doubts.reject_unnumbered(table, free)
    if found := _from_grid(table, free):
        return found
    if _rows_are_coders(table, free):
        return _from_coders_rows(table, free)
    return None if table.coder and table.ids_repeat else _from_units_rows(table, free)


def _has_unit(table: Sample) -> bool:
    return bool(table.unit) and not names.suggests(names.VAGUE_ID, table.unit)


def _rows_are_coders(table: Sample, members: Collection[str]) -> bool:
    if _has_unit(table) or sum(_is_coder(name) and not _is_code(name) for name in members) > 1:
        return False
    if sum(names.suggests(names.ONE_UNIT, name) for name in members) > 1:
        return True
    has_traits = any(names.suggests(names.CODER_TRAIT, name) for name in table.cells)
    return bool(table.coder or has_traits) and not table.ids_repeat


def _from_choice(table: Sample, across: Across, given: Sequence[str]) -> Wide:
    columns = _expand(given, table)
    # Beside gender2 or gender.1, plain gender is the first coder's.
    numbered = {f"{n} 0" if doubts.numbered_copies(n, columns) else n: n for n in columns}
    grid = grids.find_grid(list(numbered), table.questions, numbers_are_coders=across == "coder")
    grid = {member: {q: numbered[name] for q, name in row.items()} for member, row in grid.items()}
    for found in (Wide(across, grid), Wide(across, grids.find_cycle(columns, table.texts))):
        if len(found.columns) == len(columns):
            return found
    doubts.reject_crossing(table, columns)
    doubts.reject_mixed_types(table, across, {name: Cells(table.cells[name]) for name in columns})
    return Wide.of(across, columns)


def _expand(given: Sequence[str], table: Sample) -> list[str]:
    """The table's own spellings of these names, with FIRST..LAST written out."""
    columns = list(table.cells)

    def find(name: str) -> int:
        if name in table.cells:
            return columns.index(name)
        if (at := find_column(columns, [name])) is None:
            raise UserError(f"{table.name} has no column '{name}'. {suggest(name, columns)}")
        return at

    chosen: list[str] = []
    for entry in given:
        ends = [find(end.strip()) for end in ([entry] if entry in columns else entry.split(RANGE))]
        chosen += columns[min(ends) : max(ends) + 1]
    return list(dict.fromkeys(chosen))


def _from_grid(table: Sample, free: Columns) -> Wide | None:
    """Several questions, or one whose name is in every column's."""
    grid = grids.find_grid(list(free), table.questions, numbers_are_coders=_has_unit(table))
    whole = Wide("coder", grid)
    ids = list(filter(names.is_identifier, whole.questions))
    asked = [
        question
        for question in whole.questions
        if question not in ids and any(free[n].could_be_answers for n in whole.columns_of(question))
    ]
    if not asked:
        return None
    # Beside rater1_gender and rater2_gender, model_gender is no rater's.
    usual = [member for member in grid if names.is_numbered(member) or _is_coder(member)]
    members = usual if len(usual) > 1 else list(grid)
    grid = {m: {q: grid[m][q] for q in (*ids, *asked) if q in grid[m]} for m in members}
    unused = [name for m, row in whole.grid.items() if m not in grid for name in row.values()]
    if any(names.suggests(names.UNIT_ID, question) for question in ids):
        return Wide("unit", grid, unused)
    found = Wide("coder", grid, unused)
    if all(map(_is_coder, members)) or any(names.suggests(names.CODER_ID, one) for one in ids):
        return None if table.coder and table.ids_repeat else found
    if table.answers and len(usual) < 2:  # Such as gender, machine_gender and mother_gender.
        return None
    if _rows_are_coders(table, members):
        return Wide("unit", grid, unused)
    if not _are_coders(table, members, found.columns):
        return None
    for question in asked if len(usual) < 2 else []:
        own = {name: free[name] for name in found.columns_of(question)}
        doubts.reject_odd_coder(table, own, [list(row.values()) for row in grid.values()])
    return found


def _is_coder(name: str) -> bool:
    return names.suggests(names.ONE_CODER, name)


def _is_code(name: str) -> bool:
    """R1 and W01 may be raters and workers, or faces."""
    return not column_key(name)[1:2].isalpha()


def _are_coders(table: Sample, members: Sequence[str], columns: Sequence[str]) -> bool:
    """For names that do not say so themselves. False if the table is long after all."""
    if table.ids_repeat or table.coder:
        return False
    patterns = (names.ONE_UNIT, names.ONE_QUESTION)
    are_others = any(names.suggests(pattern, name) for name in members for pattern in patterns)
    # An id beside S1, S2 and S3, or beside very many columns, may be a coder's.
    are_many = all(map(names.is_numbered, members)) or len(members) > len(table.cells[columns[0]])
    if table.unit and not are_others and (_has_unit(table) or not are_many):
        return True
    if table.answers:
        return False
    raise doubts.which_shape(table, columns)


def _from_units_rows(table: Sample, free: Columns) -> Wide | None:
    possible = {name: cells for name, cells in free.items() if cells.could_be_answers}
    if len(coders := list(filter(_is_coder, possible if table.answers else free))) > 1:
        numbered = list(filter(names.is_numbered, coders))
        coders = numbered if len(numbered) > 1 else coders
        is_wider_than_long = len(coders) > len(table.cells[coders[0]])
        if all(map(_is_code, coders)) and is_wider_than_long and not _has_unit(table):
            raise doubts.which_shape(table, coders)
        doubts.reject_mixed_types(table, "coder", own := {name: free[name] for name in coders})
        others = (name for name in possible if name not in own)
        return Wide.of("coder", coders, [n for n in others if free[n].fits(list(own.values()))])
    columns = {name: possible[name] for name in scales.on_one_scale(possible)}
    if len(columns) < 2 or table.ids_repeat:
        return None
    if table.answers:  # Beside a final answer, only columns on its scale can be the coders'.
        finals = (Cells(table.cells[name]) for name in table.answers)
        if not any(cells.given and cells.fits(list(columns.values())) for cells in finals):
            return None
        possible = columns
    doubts.reject_crossing(table, list(possible))
    if not _are_coders(table, list(columns), list(columns)):
        return None
    if unlike := [name for name in possible if name not in columns]:
        doubt = f"{abridge(unlike)} could be a coder who used other answers"
        raise doubts.which_columns(table, "coder", doubt, list(columns))
    doubts.reject_odd_coder(table, columns)
    return Wide.of("coder", list(columns))


def _from_coders_rows(table: Sample, free: Columns) -> Wide | None:
    """A survey has other questions too, so the faces' columns must be one family."""
    possible = {name: cells for name, cells in free.items() if cells.could_be_answers}
    numbered = [n for n in possible if names.is_numbered(n) or names.suggests(names.ONE_UNIT, n)]
    if len(numbered) < 2:
        if len(possible) > 1 and not table.answers:
            raise doubts.which_shape(table, list(possible))
        return None
    families = grids.find_families(numbered, table.texts)
    members = [name for name in numbered if any(name in family for family in families)]
    if cycle := grids.find_cycle(members, table.texts):
        return Wide("unit", cycle)
    doubts.reject_crossing(table, numbered)
    is_plain = len(families) == 1 and 2 * len(members) > len(numbered)
    if is_plain and (table.texts or not names.suggests(names.ONE_QUESTION, members[0])):
        doubts.reject_mixed_types(table, "unit", own := {name: free[name] for name in members})
        others = (name for name in numbered if name not in own)
        return Wide.of("unit", members, [n for n in others if free[n].fits(list(own.values()))])
    is_numeric = bool(free[(members or numbered)[0]].numbers)
    alike = [name for name in numbered if bool(free[name].numbers) == is_numeric]
    choices = [alike] * (alike not in families and not (table.texts and families)) + families
    doubt = "each row is a coder's, and its columns may be faces or other questions"
    raise doubts.which_columns(table, "unit", doubt, *choices)
