"""Labelled face sets, whose gender and age come from their makers and not from our coders."""

from analysis.datasets.dataset import Dataset
from foundation.options.messages import mention
from foundation.tables.reader import column_key

MARK = "The set’s own labels"


def holds_sets(data: Dataset) -> bool:
    return all(map(data.find_column, ("labelled_by", "set_name")))


def uses_set_labels(data: Dataset) -> bool:
    """Also true if a set's column, such as `set_age`, was chosen in place of the coders'."""
    chosen = {column_key(data.chosen.get(role, "")) for role in ("gender", "age", "age_bin")}
    is_published = bool(data.layout and data.layout.is_face_set)
    return (
        is_published
        or holds_sets(data)
        or bool(chosen & {"setgender", "setage", "setagebin", "setagegroup"})
    )


def prepare(data: Dataset) -> None:
    """Note whose labels these are. Call it after the rows have been filtered."""
    if not holds_sets(data):
        return
    names = data.distinct(data.require_column("set_name"))
    data.notes.append(
        f"Gender and age are the labels of {', '.join(names)}, as its makers gave them. "
        "They are not coders' perceptions."
    )
    if len(names) > 1:
        data.notes.append(
            "Sets differ in how they measure age. Choose one with "
            f"{mention('only', 'set_name=NAME')}, or compare them with {mention('by', 'set_name')}."
        )
    # Another set's measure of age must not be mistaken for this one's.
    ages = list(filter(None, map(data.find_column, ("age", "age_bin"))))
    unused = [column for column in ages if data.is_blank(column).all()]
    if len(unused) < len(ages):
        data.frame = data.frame.drop(columns=unused)
