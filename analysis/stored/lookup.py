"""Find the study, audit or collection that a user names."""

from functools import partial

from analysis.interface import Kind, Source
from analysis.stored import loaders
from audits.models import Audit
from corpus.models import Collection
from crowd.models import Study
from foundation.errors import UserError, suggest


def find_subject(name: str, kind: Kind) -> loaders.Subject:
    """A study takes precedence over a collection with the same name."""
    for model in (Audit, Study, Collection) if kind.collections else (Audit, Study):
        if subject := model.objects.filter(name=name).first():
            return subject
    raise _not_found(name)


def find_study(name: str) -> Study:
    if study := Study.objects.filter(name=name).first():
        return study
    raise _not_found(name)


def study_source(study: Study) -> Source:
    """The study as the value of an option that takes a table."""
    return Source(study_name=study.name, read_study=partial(loaders.load_table, study))


def _not_found(name: str) -> UserError:
    studies = list(Study.objects.values_list("name", flat=True))
    hint = f" {suggest(name, studies)}" if studies else ""
    return UserError(f"There is no study or file '{name}'.{hint}")
