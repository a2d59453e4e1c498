"""Load an audit of generated images: its study's labels, and its counts for each occupation."""

from analysis.datasets import sources
from analysis.datasets.dataset import Dataset
from analysis.datasets.labour import bls
from analysis.datasets.labour.references import References
from analysis.kinds.parity import ParityOptions
from analysis.stored.labels import from_study
from analysis.stored.tables import read_audit_table
from audits.images import sample_sizes
from audits.models import Audit
from crowd.models import Study


def from_audit(audit: Audit, options: ParityOptions) -> Dataset:
    study = sample_sizes.image_set(audit).study
    data = from_study(study, options) if study else sources.read_inputs([], {})
    data.source = audit.name
    data.facts["study"] = study.name if study else None
    data.facts["is_draft"] = study is not None and study.state == Study.State.DRAFT
    data.related["occupations"] = occupations = read_audit_table(audit, "occupations")
    percent_women = occupations.numbers("bls_percent_women").dropna()
    if len(percent_women) and not options.bls:
        titles = occupations.text("occupation")[percent_women.index]
        benchmark = bls.build_benchmark(audit.name, titles, percent_women / 100)
        data.facts["references"] = References([benchmark])
    return data
