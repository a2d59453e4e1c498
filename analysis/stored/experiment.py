"""Load an experiment's trials and participants."""

from analysis.datasets.dataset import Dataset
from analysis.stored.tables import read_table
from crowd.models import Study
from foundation.options import Options
from foundation.tables import catalog


def from_study(study: Study, options: Options) -> Dataset:
    # Trials first, so that someone who joins between the two reads is not missing as a participant.
    trials = _read_without_free_text(study, "trials")
    trials.related["participants"] = participants = _read_without_free_text(study, "participants")
    trials.is_simulated |= participants.is_simulated
    trials.offered += [name for name in participants.offered if name not in trials.offered]
    return trials


def _read_without_free_text(study: Study, table: str) -> Dataset:
    columns = catalog.get_table(study, table).columns
    names = [name for name, column in columns.items() if column.sensitive != "free_text"]
    return read_table(study, table, names)
