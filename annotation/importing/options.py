"""What the researcher says about how to read a table."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from annotation.scheme import Scheme
from crowd.studies.schema import ChoiceQuestion
from foundation.errors import UserError, suggest


@dataclass(frozen=True)
class Options:
    columns: dict[str, str] = field(default_factory=dict)
    """By role or question. An empty name means that no column plays the role."""
    recoded: dict[str, dict[str, str]] = field(default_factory=dict)
    """By question, then by what the table says."""
    assumed: dict[str, str] = field(default_factory=dict)
    skip_unknown: bool = False


def parse(
    scheme: Scheme,
    *,
    columns: Iterable[str] = (),
    recode: Iterable[str] = (),
    assume: Iterable[str] = (),
    skip_unknown: bool = False,
) -> Options:
    options = Options(skip_unknown=skip_unknown)
    options.columns.update(_split(one, "=", "gender=Answer.Q1") for one in columns)
    for one in recode:
        key, change = _split(one, ":", "gender:0=female")
        old, new = _split(change, "=", "gender:0=female")
        options.recoded.setdefault(key, {})[old] = _value(_question(scheme, key), new)
    for one in assume:
        key, value = _split(one, "=", "drawing=no")
        options.assumed[key] = _value(_question(scheme, key), value)
    return options


def _split(text: str, mark: str, example: str) -> tuple[str, str]:
    left, found, right = text.partition(mark)
    if not (found and left.strip()):
        raise UserError(f"'{text}' must be written like {example}.")
    return left.strip(), right.strip()


def _question(scheme: Scheme, key: str) -> ChoiceQuestion:
    if question := scheme.question(key):
        return question
    keys = [question.key for question in scheme.questions]
    raise UserError(f"This study has no question '{key}'. {suggest(key, keys)}")


def _value(question: ChoiceQuestion, value: str) -> str:
    if value not in question.values:
        raise UserError(
            f"'{value}' is not an answer to '{question.key}'. {suggest(value, question.values)}"
        )
    return value
