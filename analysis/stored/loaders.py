"""Choose the loader for a kind of analysis and a study, an audit or a collection."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from analysis.interface import Kind
from audits.models import Audit
from corpus.models import Collection
from crowd.models import Study
from foundation.errors import UserError
from foundation.options import Options

if TYPE_CHECKING:
    from analysis.datasets.dataset import Dataset

Subject = Study | Audit | Collection

LOADER_MODULES = {
    **dict.fromkeys(["agreement", "consensus", "age-gap", "census"], "labels"),
    **dict.fromkeys(["representation", "faceism"], "search_results"),
    "machine-coder": "machine_coder",
    **{name: name for name in ("detection", "regress", "parity", "experiment")},
    **{name: name for name in ("postings", "resumes", "distribution")},
}
"""Each module has any of `from_study`, `from_audit`, `from_collection` and `pack_options`.

Without a loader, a kind gets the table that it names. The modules import pandas, so they are
imported only when an analysis runs.
"""


def load(kind: Kind, subject: Subject, options: Options, name: str, is_alone: bool) -> "Dataset":
    """`name` tells it from the analysis's other inputs."""
    from analysis.datasets.readings import Reading
    from analysis.stored import tables

    check_readable(kind, subject, is_alone)
    data: Dataset
    if loader := find_loader(kind, subject):
        data = loader(subject, options)
    elif isinstance(subject, Study):
        data = load_table(subject, kind.studies[subject.document.design])
    else:
        assert isinstance(subject, Audit)
        data = tables.read_table(subject, kind.audits[subject.kind_name])
    if isinstance(subject, Audit) and subject.state != Audit.State.DONE:
        data.notes.insert(0, "The audit has not finished, so this reads only what it has stored.")
    for dataset in (data, *data.related.values()):
        dataset.roles = {**dataset.roles, **kind.roles}
    data.source = name
    data.read_as.inputs = [Reading(name, str(subject._meta.model_name), rows=len(data.frame))]
    return data


def find_loader(kind: Kind, subject: Subject) -> Any:
    return _find_function(kind, f"from_{subject._meta.model_name}")


def load_table(study: Study, table: str) -> "Dataset":
    """The labels come with the scales that the study's document gives them."""
    from analysis.stored import labels, tables

    return labels.from_study(study) if table == "labels" else tables.read_table(study, table)


def pack_options(kind: Kind, study: Study) -> dict[str, Any]:
    """The options with which the study's exported table gives the same result as the study."""
    function = _find_function(kind, "pack_options")
    return function(study) if function else {}


def check_readable(kind: Kind, subject: Subject, is_alone: bool = True) -> None:
    if not is_alone and (kind.reads == "table" or isinstance(subject, Audit)):
        raise UserError(
            f"{kind.name} reads '{subject.name}' only by itself. To combine it with other inputs, "
            "export its table."
        )
    if isinstance(subject, Study):
        if (design := subject.document.design) not in kind.studies:
            studies = f", or a study of {' or '.join(kind.studies)}" if kind.studies else ""
            raise UserError(
                f"'{subject.name}' is a study of {design}, and {kind.name} reads files{studies}."
            )
    elif isinstance(subject, Collection):
        if not kind.collections:
            raise UserError(f"'{subject.name}' is a collection, which {kind.name} does not read.")
    elif subject.kind_name not in kind.audits:
        raise UserError(
            f"'{subject.name}' is an audit of {subject.kind_name}, "
            f"which {subject.kind.analysis} reports, not {kind.name}."
        )
    elif subject.state == Audit.State.DRAFT:
        raise UserError(f"'{subject.name}' has not started, so it has no results.")


def _find_function(kind: Kind, name: str) -> Any:
    module = LOADER_MODULES.get(kind.name)
    return module and getattr(import_module(f"analysis.stored.{module}"), name, None)
