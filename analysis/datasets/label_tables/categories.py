"""Tell a list of categories, such as nurse|cook, from one name with a vertical bar in it."""

from collections import defaultdict

from analysis.datasets.dataset import Dataset
from analysis.datasets.label_tables import columns
from analysis.datasets.parsers import spelling_key
from analysis.datasets.roles import ShapeOptions
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.vocabulary import CATEGORY_SEPARATOR, protect_name, split_names


def protect_names(data: Dataset, options: ShapeOptions) -> None:
    """Afterwards, every vertical bar in the column separates two categories."""
    sizes = data.find_column("categories")
    roles = ["category", "query"] if sizes else ["category"]
    for column in data.columns_of(roles) if columns.answer_columns(data) else []:
        cells = data.distinct(column)
        if not any(CATEGORY_SEPARATOR in cell for cell in cells):
            continue
        if sizes and data.is_numeric(sizes):  # Our exports say how many each row has.
            is_name = data.numbers(sizes).to_numpy() == 1
        elif _holds_lists(data, column, cells, options):
            continue
        else:
            is_name = ~data.is_blank(column)
        text = data.text(column)
        names = text.map({cell: protect_name(cell) for cell in cells}).to_numpy()
        data.frame = data.frame.assign(**{column: text.mask(is_name, names)})


def _holds_lists(data: Dataset, column: str, cells: list[str], options: ShapeOptions) -> bool:
    """The items of a list also occur alone, or at another place in another list."""
    if options.category_lists is not None:
        return options.category_lists
    if data.read_as.inputs[0].is_stored:  # A labelled set's row has one category.
        return False
    places: defaultdict[str, set[int]] = defaultdict(set)
    for cell in cells:
        parts = split_names(cell)
        for place, part in enumerate(parts):
            places[spelling_key(part)].add(place if len(parts) > 1 else -1)
    listed = [seen for part, seen in places.items() if part and seen != {-1}]
    elsewhere = sum(len(seen) > 1 for seen in listed)
    if not elsewhere or 2 * elsewhere > len(listed):
        return bool(elsewhere)
    example = next(cell for cell in cells if CATEGORY_SEPARATOR in cell)
    raise UserError(
        f"{data.source}, column {column}: '{example}' could be several categories or the name of "
        f"one. Use {mention('category_lists', True)} for several, or "
        f"{mention('category_lists', False)} for one."
    )
