"""Load an audit of generated images: its study's labels, and its counts for each occupation.

A study by itself is loaded by the imported `from_study`.
"""

import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.datasets.labour import bls
from analysis.datasets.labour.references import References
from analysis.kinds.parity import ParityOptions
from analysis.stored.labels import from_study
from analysis.stored.tables import to_dataset
from audits.images import sample_sizes, tables
from audits.models import Audit
from crowd.models import Study


def from_audit(audit: Audit, options: ParityOptions) -> Dataset:
    study = sample_sizes.get_image_set(audit).study
    data = from_study(study, options) if study else Dataset("", pd.DataFrame())
    data.source = audit.name
    data.facts["study"] = study.name if study else None
    data.facts["is_draft"] = study is not None and study.state == Study.State.DRAFT
    # Without the columns that name the audit, since the result includes this table.
    data.related["occupations"] = occupations = to_dataset(audit, tables.occupations(audit))
    percent_women = occupations.numbers("bls_percent_women").dropna()
    if len(percent_women) and not options.bls:
        titles = occupations.text("occupation")[percent_women.index]
        benchmark = bls.build_benchmark(audit.name, titles, percent_women / 100)
        data.facts["references"] = References([benchmark])
    return data
