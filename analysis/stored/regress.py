"""A study's table for a regression, with only the columns that the model may use."""

import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.kinds.regress import KIND, RegressOptions
from analysis.kinds.regress.sampling import noun_for
from analysis.stored import labels, tables
from crowd.models import Study
from foundation.tables import catalog
from foundation.tables.reader import column_key


def from_study(study: Study, options: RegressOptions) -> Dataset:
    name = options.table or KIND.studies[study.document.design]
    table = catalog.get_table(study, name)
    wanted = {"status", *_mentioned_columns(options, list(table.columns))}
    data = labels.from_study(study) if name == "labels" else None
    if data is None or not wanted <= set(data.frame.columns):
        data = tables.to_dataset(study, table, {*wanted, *filter(noun_for, table.columns)})
    # The others stay as empty columns, so that a mistyped name gets the right suggestion.
    empty = pd.Categorical([None]).repeat(len(data.frame))
    data.frame = data.frame.assign(**{key: empty for key in table.columns if key not in data.frame})
    data.offered = list(dict.fromkeys([*table.columns, *data.frame.columns]))
    return data


def _mentioned_columns(options: RegressOptions, columns: list[str]) -> list[str]:
    entries = [options.outcome or "", *options.terms, *options.interactions, *options.effects]
    entries += [*options.clusters, *options.factors, *options.baselines, *options.where]
    entries += options.random
    text = " ".join(map(column_key, entries))
    return [column for column in columns if column_key(column) in text]
