"""Load a study's answers, with every question that has answers to count."""

from collections.abc import Mapping

from analysis.datasets.dataset import Dataset
from analysis.interface import LABELLING
from analysis.kinds.distribution import DistributionOptions
from analysis.stored import labels, tables
from analysis.stored.labels import from_collection
from annotation.scheme import AGE, GENDER, HAS_FACE, scheme_of
from crowd.models import Study
from experiments.protocol import protocol_of
from experiments.questions import AttentionQuestion, ChoiceQuestion, NumberQuestion, Scale
from foundation.tables.spec import choice_type

__all__ = ["from_collection", "from_study"]


def from_study(study: Study, options: DistributionOptions) -> Dataset:
    if study.document.design == LABELLING:
        data = labels.from_study(study)
        data.notes.clear()  # On which single question is analysed.
        asked = [
            one for one in scheme_of(study).questions if one.key not in (HAS_FACE, GENDER, AGE)
        ]
        return _with_questions(data, {question.key: question.values for question in asked})
    questions = protocol_of(study).questions(of_trials=options.table == "trials")
    return _with_questions(
        tables.read_table(study, options.table),
        {
            key: question.values if isinstance(question, ChoiceQuestion) else []
            for key, question in questions.items()
            if isinstance(question, ChoiceQuestion | Scale | NumberQuestion)
            and not isinstance(question, AttentionQuestion)
        },
    )


def _with_questions(data: Dataset, options: Mapping[str, list[str]]) -> Dataset:
    """A question's options keep their order, and those that nobody chose."""
    data.questions = {key: key for key in options}
    data.value_labels = {
        key: {word: float(position) for position, word in enumerate(words, 1)}
        for key, words in options.items()
        if words and choice_type(words) == "string"
    }
    return data
