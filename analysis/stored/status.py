"""Load a status survey's ratings, or a labelling study's labels."""

from analysis.datasets.dataset import Dataset
from analysis.interface import STATUS_SURVEY
from analysis.stored import labels
from analysis.stored.tables import read_study_table
from crowd.models import Study
from foundation.options import Options


def from_study(study: Study, options: Options) -> Dataset:
    if study.document.design == STATUS_SURVEY:
        return read_study_table(study, "trials")
    return labels.from_study(study, options)
