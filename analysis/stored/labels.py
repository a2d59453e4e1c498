"""The labels of a labelling study, or of the labelled sets in a collection."""

from typing import Any

from analysis.datasets import sources
from analysis.datasets.dataset import Dataset
from analysis.datasets.labels import ANSWER_ROLES
from analysis.datasets.roles import LABEL_ROLES
from analysis.interface import LABELLING
from analysis.stored import tables
from annotation.scheme import AGE, GENDER, scheme_of
from annotation.tables import labels_for_analysis
from corpus.gathering.tables import labelled_runs, set_labels
from corpus.models import Collection
from crowd.models import Study
from foundation.errors import UserError
from foundation.options import Options
from foundation.vocabulary import NON_BINARY


def from_study(study: Study, options: Options | None = None) -> Dataset:
    if study.document.design != LABELLING:
        raise UserError(f"'{study.name}' is not a labelling study, so it has no labels.")
    data, scheme = tables.to_dataset(study, labels_for_analysis(study)), scheme_of(study)
    data.roles = {**data.roles, **LABEL_ROLES}
    data.genders = pack_options(study).get("genders", [])
    if age := scheme.question(AGE):
        data.age_bins = [option.label for option in age.options]
    if (questions := scheme.own_questions()) and not data.columns_of(ANSWER_ROLES):
        first, *others = questions
        data.frame["label"] = data.frame[first.key]
        data.questions = {first.key: "label"}
        advice = " To analyse another question, choose its column as the label." if others else ""
        data.notes.append(f"The column label holds the answers to “{first.prompt}”{advice}")
    return data


def from_collection(collection: Collection, options: Options) -> Dataset:
    if not labelled_runs(collection):
        raise UserError(
            f"The collection '{collection.name}' has no labelled set. Name a study, or a file."
        )
    return sources.from_frame(collection.name, set_labels(collection).to_frame())


def pack_options(study: Study) -> dict[str, Any]:
    """What the study's document says about its scales, and its exported labels do not."""
    scheme, options = scheme_of(study), dict[str, Any]()
    if gender := scheme.question(GENDER):
        options["genders"] = [
            value for value in gender.values if value != NON_BINARY or scheme.count_non_binary
        ]
    if age := scheme.question(AGE):
        options["bins"] = len(age.values)
    return options
