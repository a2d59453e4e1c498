"""Find what a crowd's task showed, and so which rows label the same thing."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from foundation.tables import values
from foundation.tables.layouts import sheets
from foundation.tables.reader import Sheet, column_key
from foundation.wording import count

IMAGE_ENDING = r"\.(?:jpe?g|png|webp|gif|avif|heic|tiff?|bmp)"
IMAGE_FILE = re.compile(rf"[^<>\"]*{IMAGE_ENDING}([?#&]\S*)?", re.IGNORECASE)
IMAGE_NAME = re.compile(r"(input|data)?(image|img|photo|picture|pic)(url|link|file|path|name)?")
REGION_NAME = re.compile(
    r"(input|data)?(face(id|index|number|no|url)?|.*(box|crop|region|rect|coord).*"
    r"|[xy]([0-2]|min|max)?|left|top)"
)
"""Such an input tells apart the faces of one photograph."""
TASK = "task"


class Tasks(NamedTuple):
    sheet: Sheet
    roles: dict[str, str]
    notes: list[str]


def find_image(sheet: Sheet, columns: Sequence[str]) -> str:
    """The only one of these columns that plainly names each row's picture, or an empty string."""
    given = {
        column: {
            cell for cell in set(sheets.cells_of(sheet, column)) if not values.is_missing(cell)
        }
        for column in columns
    }
    images = [column for column, cells in given.items() if cells and _are_images(column, cells)]
    # A picture that every task shows is an example.
    images = [column for column in images if len(given[column]) > 1] or images
    return images[0] if len(images) == 1 else ""


def _are_images(column: str, cells: set[str]) -> bool:
    """A question called photo is answered with yes or no, and not with a path."""
    name = IMAGE_NAME.fullmatch(column_key(column))
    if name and (name[1] or all("/" in cell for cell in cells)):
        return True
    return all(map(IMAGE_FILE.fullmatch, cells))


def identify(sheet: Sheet, inputs: Sequence[str], task: str, image: str = "") -> Tasks:
    """Find the unit and the image. `task` is the column of the tasks' ids, if there is one.

    Without ids, rows with the same `inputs` are one task. `image` is given if it is known.
    """
    if not (image := image or find_image(sheet, inputs)):
        sheet, unit = (sheet, task) if task else _number_tasks(sheet, inputs)
        return Tasks(sheet, {"unit": unit} if unit else {}, [])
    regions = [one for one in inputs if one != image and REGION_NAME.fullmatch(column_key(one))]
    if _count_shared(sheet, image, regions):
        sheet, unit = _number_tasks(sheet, [image, *regions])
        return Tasks(sheet, {"unit": unit, "image": image}, [])
    if not task and _count_shared(sheet, image, inputs):
        sheet, task = _number_tasks(sheet, inputs)
    if not task:
        return Tasks(sheet, {"unit": image, "image": image}, [])
    if shared := _count_shared(sheet, image, [task]):
        note = f"Tasks that show the same image were read as one ({count(shared, 'image')})."
        return Tasks(sheet, {"unit": image, "image": image, TASK: task}, [note])
    return Tasks(sheet, {"unit": task, "image": image}, [])


def _count_shared(sheet: Sheet, image: str, others: Sequence[str]) -> int:
    """How many images come with more than one set of values in the other columns."""
    seen: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
    for name, *rest in zip(*(sheets.cells_of(sheet, one) for one in (image, *others)), strict=True):
        if name:
            seen[name].add(tuple(rest))
    return sum(len(some) > 1 for some in seen.values())


def _number_tasks(sheet: Sheet, inputs: Sequence[str]) -> tuple[Sheet, str]:
    if len(inputs) < 2:
        return sheet, inputs[0] if inputs else ""
    numbers: dict[tuple[str, ...], str] = {}
    rows = zip(*(sheets.cells_of(sheet, column) for column in inputs), strict=True)
    cells = [numbers.setdefault(row, str(len(numbers) + 1)) for row in rows]
    name = sheets.free_name(TASK, sheet.columns, "numbered_")
    return sheets.with_columns(sheet, {name: cells}), name
