"""A study's or an audit's table as a dataset."""

from collections.abc import Collection

from analysis.datasets import sources
from analysis.datasets.dataset import Dataset
from audits.models import Audit
from crowd.models import Study
from foundation.tables import catalog
from foundation.tables.spec import Table


def read_table(owner: Study | Audit, table: str, columns: Collection[str] | None = None) -> Dataset:
    """Naming the `columns` to read saves time and memory in a large study."""
    return to_dataset(owner, catalog.get_table(owner, table), columns)


def to_dataset(
    owner: Study | Audit, table: Table, columns: Collection[str] | None = None
) -> Dataset:
    if columns is not None:
        table = table.select({*columns, "simulated"})
    data = sources.from_frame(owner.name, table.to_frame())
    data.is_simulated = sources.has_flag(data, "simulated")
    data.is_pilot = isinstance(owner, Study) and owner.document.pilot
    return data
