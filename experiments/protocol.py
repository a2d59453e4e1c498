"""An experiment's document: its arms, their steps, and the stimuli."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple, Self, cast
from urllib.parse import quote_plus

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString
from pydantic import Field, StringConstraints, field_validator, model_validator

from crowd.models import Study
from crowd.studies.schema import Key, StudyDocument, require_pattern
from experiments.questions import AnyQuestion, AttentionQuestion, ImageQuestion, Question
from foundation.documents import Section, require_distinct
from foundation.errors import suggest
from foundation.options import Input
from foundation.tables import reserved_columns

PLACEHOLDER = re.compile(r"\{(\w+)\}")
MISSPELT_PLACEHOLDER = re.compile(r"\{[{\s]*(stimulus|filler|engine)[}\s]*\}")
SEARCH_ENGINES = {
    "google": ("Google Images", "https://www.google.com/search?udm=2&q={query}"),
    "bing": ("Bing Images", "https://www.bing.com/images/search?q={query}"),
    "duckduckgo": ("DuckDuckGo Images", "https://duckduckgo.com/?iax=images&ia=images&q={query}"),
}
MAX_UPLOAD_MB = 45
NO_TRIAL = 0
"""The trial number of a step that is shown once."""

Item = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]
Count = Annotated[int, Field(ge=0, le=10**7)]


class Step(Section):
    """One page."""

    key: Key
    when: Literal["before", "each", "after"] = "each"
    title: str = ""
    text: str = ""
    search: str = ""
    show: str = ""
    questions: list[AnyQuestion] = []

    @model_validator(mode="after")
    def _shows_something(self) -> Self:
        if not (self.questions or self.text or self.search):
            raise ValueError("this step is empty. Give it text or questions.")
        if self.when != "each" and (unknown := self.placeholders() - {"engine"}):
            raise ValueError(
                f"{{{min(unknown)}}} cannot be filled in a step that is shown once. "
                'Remove it, or set when = "each".'
            )
        known = ["stimulus", "filler", "engine"]
        if wrong := min(self.placeholders().difference(known), default=""):
            raise ValueError(f"{{{wrong}}} is not a placeholder. {suggest(wrong, known)}")
        return self

    @model_validator(mode="after")
    def _placeholders_have_single_braces(self) -> Self:
        for found in MISSPELT_PLACEHOLDER.finditer("\0".join(self.texts())):
            if not PLACEHOLDER.fullmatch(found[0]):
                raise ValueError(f"{found[0]} would show its braces. Write {{{found[1]}}}.")
        return self

    def texts(self) -> list[str]:
        asked = (text for question in self.questions for text in question.texts())
        return [self.title, self.text, self.search, *asked]

    def placeholders(self) -> set[str]:
        return {name for text in self.texts() for name in PLACEHOLDER.findall(text)}

    @property
    def image_keys(self) -> list[str]:
        return [question.key for question in self.questions if isinstance(question, ImageQuestion)]


class ScheduledStep(NamedTuple):
    """A step at one position in a participant's sequence."""

    step: Step
    trial: int
    trials_done: int


class Arm(Section):
    name: Annotated[str, require_pattern(r"[a-z][a-z0-9_-]{0,39}", "a name such as 'control'")]
    weight: Annotated[int, Field(ge=1, le=100)] = 1
    steps: Annotated[list[Step], Field(min_length=1)]

    @model_validator(mode="after")
    def _distinct_keys(self) -> Self:
        require_distinct((step.key for step in self.steps), "step key")
        require_distinct((q.key for step in self.steps for q in step.questions), "question key")
        return self

    @model_validator(mode="after")
    def _images_are_uploaded_before_they_are_shown(self) -> Self:
        uploaded: list[str] = []
        for step in (*self.at("before"), *self.at("each"), *self.at("after")):
            if step.when == "after":
                of_trials = {key for each in self.at("each") for key in each.image_keys}
                uploaded = [key for key in uploaded if key not in of_trials]
            if step.show and step.show not in uploaded:
                raise ValueError(
                    f"the step '{step.key}' has show = '{step.show}', which is not an image "
                    f"question that comes before it. {suggest(step.show, uploaded)}"
                )
            uploaded += step.image_keys
        return self

    def at(self, when: str) -> list[Step]:
        return [step for step in self.steps if step.when == when]

    @property
    def uses_fillers(self) -> bool:
        return any("filler" in step.placeholders() for step in self.steps)

    def length(self, trials: int) -> int:
        return len(self.steps) + (trials - 1) * len(self.at("each"))

    def step_at(self, position: int, trials: int) -> ScheduledStep | None:
        """The step that follows `position` finished ones. None at the end."""
        before, each, after = map(self.at, ("before", "each", "after"))
        if position < len(before):
            return ScheduledStep(before[position], NO_TRIAL, 0)
        position -= len(before)
        if position < trials * len(each):
            done, index = divmod(position, len(each))
            return ScheduledStep(each[index], done + 1, done)
        position -= trials * len(each)
        return ScheduledStep(after[position], NO_TRIAL, trials) if position < len(after) else None

    def trials_done(self, position: int, trials: int) -> int:
        scheduled = self.step_at(position, trials)
        return scheduled.trials_done if scheduled else trials

    def checks(self, trials: int) -> int:
        return sum(
            trials if step.when == "each" else 1
            for step in self.steps
            for question in step.questions
            if isinstance(question, AttentionQuestion)
        )


class Protocol(Section):
    target: Count = Field(title="Target number of completions", description="0 sets no limit.")
    raters_per_stimulus: Count = Field(
        default=0,
        title="Raters per stimulus",
        description="Participants are admitted until each stimulus has this many. 0 sets no goal.",
    )
    randomisation: Literal["blocks", "refill"] = "blocks"
    block_size: Annotated[int, Field(ge=0, le=10_000)] = 0
    idle_seconds: Annotated[int, Field(ge=1, le=10**7)]
    search_engine: str = "google"
    max_upload_mb: Annotated[int, Field(ge=1, le=MAX_UPLOAD_MB)] = 40
    trial_noun: Item = "Round"
    stimuli_per_person: int = Field(default=0, ge=0, le=1000, title="Stimuli per participant")
    stimuli: Annotated[list[Item], Input(items="repeat")] = Field(
        default=[], max_length=20_000, title="Stimuli", description="One per line."
    )
    fillers: list[Item] = []
    arms: Annotated[list[Arm], Field(min_length=1, max_length=100)]

    @field_validator("search_engine")
    @classmethod
    def _known_engine(cls, engine: str) -> str:
        if engine not in SEARCH_ENGINES and not re.fullmatch(
            r"https?://[\w.:-]+/\S*\{query\}\S*", engine
        ):
            raise ValueError(
                f"'{engine}' is not a search engine. {suggest(engine, SEARCH_ENGINES)} Or give a "
                "URL such as https://example.org/images?q={query}"
            )
        return engine

    @field_validator("stimuli", "fillers")
    @classmethod
    def _each_once(cls, items: list[str]) -> list[str]:
        require_distinct((" ".join(item.casefold().split()) for item in items), "entry")
        return items

    @model_validator(mode="after")
    def _enough_stimuli(self) -> Self:
        if self.stimuli_per_person > len(self.stimuli):
            raise ValueError(
                f"{self.mention('stimuli_per_person')} is {self.stimuli_per_person}, and "
                f"{self.mention('stimuli')} lists {len(self.stimuli)}. Lower it, or add stimuli."
            )
        if not self.stimuli_per_person and (self.stimuli or self.raters_per_stimulus):
            raise ValueError(
                f"{self.mention('stimuli_per_person')} is 0, so no stimulus is shown. Raise it."
            )
        for arm in self.arms:
            if arm.at("each") and not self.stimuli_per_person:
                raise ValueError(
                    f"the step '{arm.at('each')[0].key}' is repeated for each stimulus, and there "
                    'are none. Set stimuli and stimuli_per_person, or give it when = "before".'
                )
            if self.stimuli_per_person and not arm.at("each"):
                raise ValueError(f"the arm '{arm.name}' needs a step with when = \"each\".")
        if not self.fillers and any(arm.uses_fillers for arm in self.arms):
            raise ValueError("a step uses {filler}, and fillers is empty. List some.")
        return self

    @model_validator(mode="after")
    def _blocks_hold_whole_shares(self) -> Self:
        require_distinct((arm.name for arm in self.arms), "arm name")
        if self.block_size % (weight := sum(self.weights.values())):
            raise ValueError(
                f"block_size must be a multiple of {weight}, the sum of the arms' weights. "
                f"Set it to {2 * weight}, or to 0 for twice the sum."
            )
        return self

    @model_validator(mode="after")
    def _one_meaning_per_column(self) -> Self:
        first: dict[str, Question] = {}
        for question in (question for step in self.steps() for question in step.questions):
            if reserved_columns.is_reserved(question.key):
                raise ValueError(
                    f"the question key '{question.key}' is reserved for a column of the exports. "
                    "Choose another."
                )
            if (earlier := first.setdefault(question.key, question)).type != question.type:
                raise ValueError(
                    f"the key '{question.key}' is a {earlier.type} question in one arm and a "
                    f"{question.type} in another. They share a column, so give each its own key."
                )
        return self

    @property
    def weights(self) -> dict[str, int]:
        return {arm.name: arm.weight for arm in self.arms}

    @property
    def block(self) -> int:
        return self.block_size or 2 * sum(self.weights.values())

    @property
    def engine(self) -> tuple[str, str]:
        """Its name, and its URL with {query} in it."""
        custom = self.search_engine
        return SEARCH_ENGINES.get(custom) or (custom.split("/")[2], custom)

    @property
    def takes_uploads(self) -> bool:
        return any(step.image_keys for step in self.steps())

    def arm(self, name: str) -> Arm:
        return next(arm for arm in self.arms if arm.name == name)

    def steps(self) -> Iterator[Step]:
        return (step for arm in self.arms for step in arm.steps)

    def questions(self, *, of_trials: bool) -> dict[str, Question]:
        """By key, across the arms: those of each trial, or those asked once."""
        found: dict[str, Question] = {}
        for step in self.steps():
            for question in step.questions if (step.when == "each") == of_trials else ():
                found.setdefault(question.key, question)
        return found

    def reports_changes(self, *, of_trials: bool) -> bool:
        """Whether these questions' table has the column that marks a changed image."""
        asked = self.questions(of_trials=of_trials)
        has_images = any(isinstance(question, ImageQuestion) for question in asked.values())
        return has_images and reserved_columns.IMAGE_CHANGED not in asked

    def step_keys(self, *, of_trials: bool) -> list[str]:
        steps = (step for step in self.steps() if (step.when == "each") == of_trials)
        return list(dict.fromkeys(step.key for step in steps))


@dataclass(frozen=True)
class Wording:
    protocol: Protocol
    stimulus: str = ""
    filler: str = ""

    def plain(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda found: self._value(found[1]), text)

    def html(self, text: str) -> SafeString:
        """Escaped, with what changes from trial to trial in bold."""

        def filled(name: str) -> str:
            pattern = "{}" if name == "engine" else "<strong>{}</strong>"
            return format_html(pattern, self._value(name))

        return SafeString(PLACEHOLDER.sub(lambda found: filled(found[1]), escape(text)))

    def search_link(self, step: Step) -> str:
        return self.protocol.engine[1].replace("{query}", quote_plus(self.plain(step.search)))

    def subject(self, step: Step) -> str:
        """What an image uploaded at this step is meant to show."""
        about_filler = "filler" in step.placeholders() and "stimulus" not in step.placeholders()
        return self.filler if about_filler else self.stimulus or self.plain(step.search)

    def _value(self, name: str) -> str:
        known = {
            "engine": self.protocol.engine[0],
            "stimulus": self.stimulus,
            "filler": self.filler,
        }
        return known.get(name, f"{{{name}}}")


class ExperimentDocument(StudyDocument):
    experiment: Protocol

    def most_checks(self) -> int:
        trials = self.experiment.stimuli_per_person
        return super().most_checks() + max(arm.checks(trials) for arm in self.experiment.arms)


def protocol_of(study: Study) -> Protocol:
    return cast(ExperimentDocument, study.document).experiment
