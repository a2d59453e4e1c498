"""Give the roles that identify a label to their columns."""

import re

from analysis.datasets import coding
from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import columns
from analysis.datasets.label_tables.units import UnitFinder
from foundation.errors import UserError
from foundation.tables.layouts.base import Layout
from foundation.tables.reader import column_key
from foundation.tables.shapes import names
from foundation.wording import abridge

TASK_ROLES = frozenset({"category", "source", "variant", "question", "query", "engine"})
"""What the data of a crowd's task may give, as Input.category does."""


def follow_layout(data: Dataset) -> None:
    """A known layout settles the roles that the user has not."""
    if not (layout := data.layout):
        return
    unit = columns.unit_role(data)
    data.chosen = {
        role: name if data.find_column(name) else layout.answers.get(name, name)
        for role, name in data.chosen.items()
    }
    roles = {unit if role == "unit" else role: name for role, name in layout.roles.items()}
    if roles.keys() & {"image", unit}:
        roles = {"image": "", unit: ""} | roles
    if "image" in data.chosen:
        roles[unit] = ""
    data.found |= {role: roles[role] for role in data.roles.keys() & roles.keys() - {"status"}}
    inputs = {re.split("[.:]", name, maxsplit=1)[-1]: name for name in layout.background}
    for role in data.roles.keys() & TASK_ROLES:
        if not data.column(role):
            data.found[role] = data.match_role(role, inputs)
    for role in data.roles.keys() & columns.ANSWER_ROLES if layout.answers else ():
        data.found[role] = data.match_role(role, layout.answers)
    if "task" in roles and unit not in data.chosen:
        _reject_differing_tasks(data, layout)


def _reject_differing_tasks(data: Dataset, layout: Layout) -> None:
    image, task, unit = layout.roles["image"], layout.roles["task"], columns.unit_role(data)
    others = [name for name in layout.background if name not in data.columns_of(TASK_ROLES)]
    images = data.codes(image)
    if differing := [name for name in others if not columns.determines(images, data.codes(name))]:
        raise UserError(
            f"{data.source}: tasks that show the same image differ in {abridge(differing)}.\n"
            f"- If they are about different faces: {data.mention_column(unit, task)}\n"
            f"- If they are about one face: {data.mention_column(unit, image)}"
        )


def likely_coders(data: Dataset) -> list[str]:
    return [
        name
        for name in columns.free_columns(data)
        if (names.suggests(names.CODER_ID, name) or column_key(name) == "subject")
        and not data.is_blank(name).any()
    ]


def settle(data: Dataset, compares_coders: bool, question: str | None) -> None:
    """`question` is the column that says which question a row answers, if there is one."""
    role = columns.unit_role(data)
    if not len(data.frame):
        return
    if role not in data.chosen and role not in data.found:
        UnitFinder(data, compares_coders, question).run()
    if "coder" not in data.chosen and not data.column("coder"):
        _find_coder(data, question)


def _find_coder(data: Dataset, question: str | None) -> None:
    if not (ids := columns.id_columns(data)):
        return
    units = columns.codes(data, [*ids, *filter(None, [question])])
    fitting = [
        name
        for name in likely_coders(data)
        if columns.repeated_share(coding.combine(units, data.codes(name)))
        < columns.repeated_share(units) * 0.75
    ]
    if fitting:  # Of a worker's id and an assignment's, the worker's has fewer values.
        data.found["coder"] = min(fitting, key=lambda name: columns.size(data.codes(name)))
