"""Labelled face sets, whose gender and age are their makers' and not our coders'."""

from analysis.datasets import dataset as tables
from analysis.datasets.dataset import Data
from analysis.interface import Settings
from corpus.gathering import tables as gathering_tables
from corpus.models import Collection
from foundation.errors import UserError
from foundation.tables.reader import column_key

MARK = "The set’s own labels"
OWN_COLUMNS = frozenset(map(column_key, gathering_tables.LABELS))


def from_collection(collection: Collection, settings: Settings) -> Data:
    if not gathering_tables.labelled_runs(collection):
        raise UserError(
            f"The collection '{collection.name}' has no labelled set. Name a study, or a file."
        )
    return tables.from_export(collection.name, gathering_tables.set_labels(collection), {}, None)


def holds_sets(data: Data) -> bool:
    return all(map(data.find, ("labelled_by", "set_name")))


def rests_on_sets(data: Data) -> bool:
    """Also where a set's column was chosen to stand in for the coders' own."""
    chosen = (data.chosen.get(role, "") for role in ("gender", "age", "age_bin"))
    return holds_sets(data) or not OWN_COLUMNS.isdisjoint(map(column_key, chosen))


def prepare(data: Data) -> None:
    """Say whose labels these are. Call it once the rows that were asked for are left."""
    if not holds_sets(data):
        return
    names = list(data.frame[data.named("set_name")].unique())
    data.notes.append(
        f"Gender and age are the labels of {', '.join(names)}, as its makers gave them. "
        "They are not coders' perceptions."
    )
    if len(names) > 1:
        data.notes.append(
            "Sets differ in how they measure age. Choose one with --only set_name=NAME, "
            "or compare them with --by set_name."
        )
    # Another set's measure of age must not be taken for this one's.
    ages = list(filter(None, map(data.find, ("age", "age_bin"))))
    unused = [column for column in ages if (data.frame[column] == "").all()]
    if len(unused) < len(ages):
        data.frame = data.frame.drop(columns=unused)
