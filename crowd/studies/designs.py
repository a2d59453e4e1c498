"""The interface by which an app runs its kind of work inside a study's shared flow."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from django.http import HttpRequest, HttpResponse

from crowd.studies.schema import StudyDocument
from foundation.errors import UserError, suggest
from foundation.options.messages import by_audience
from foundation.progress import Progress
from foundation.tables.spec import Column, TableSpec

if TYPE_CHECKING:
    from crowd.models import Person, Study
    from foundation.models import Project


class NextPage(StrEnum):
    WORK = "work"
    CHECK = "check"
    WAIT = "wait"
    """All remaining work is reserved by others, and may be released."""
    NO_WORK = "no_work"
    DONE = "done"


class Workload(NamedTuple):
    workers: int
    """People who finish. 0 if the study sets no limit."""
    minutes: float
    """Per person, from the consent page to the completion code."""
    if_none: str = "No limit"
    """The text to show if `workers` is 0."""


class ProgressSummary(NamedTuple):
    """A study's progress in a list of studies."""

    done: int
    total: int
    words: str


class FormField(NamedTuple):
    """A setting whose label or choices depend on the study."""

    key: str
    label: str = ""
    choices: list[str] | None = None


FormSections = Mapping[str, Sequence[str | FormField]]
"""By heading, the dotted keys of the settings that the form offers. The rest need the TOML."""


class Planner:
    """The part of a design that the console uses to set up a study and estimate its size."""

    summaries: Mapping[str, str] = {}
    """What each preset is for."""
    variants: Mapping[str, Path] = {}
    """More presets for the console, each of which overrides one of the design's own."""
    extension = ""
    """The label of the button that adds work after opening, if the design supports that."""

    def fill_in(self, preset: dict[str, Any]) -> None:
        """Add an example of whatever a base preset lacks."""

    def copy(self, source: "Study", clone: "Study") -> None:
        """Give a clone whatever belongs to the design and is not in the document."""

    def progress_summaries(self, studies: Sequence["Study"]) -> dict[int, ProgressSummary]:
        """By study id, in the same number of queries for any number of studies."""
        raise NotImplementedError

    def estimate(self, study: "Study") -> Workload:
        raise NotImplementedError

    def workers_left(self, study: "Study", finished: int) -> int | None:
        """None if the study sets no limit."""
        wanted = self.estimate(study).workers
        return max(0, wanted - finished) if wanted else None

    def preview(self, study: "Study") -> Mapping[str, str]:
        """URLs by title, of pages that show the work and store nothing."""
        return {}

    def form_sections(self, document: Mapping[str, Any], project: "Project") -> FormSections:
        """The design's own part of the form. `document` may be a preset, and so incomplete."""
        return {}

    def prepares_quickly(self, study: "Study") -> bool:
        """Whether a web request may prepare the work, or must leave that to a job."""
        return True


class Design(Planner, ABC):
    """A design must also erase a person's work on the signal `withdrawing`."""

    document_type: type[StudyDocument]
    presets: Mapping[str, Path]
    pilot_settings: Mapping[str, Any]
    tables: Sequence[TableSpec["Study"]]
    person_noun: str
    """What its people are called, and the name of their column in exports."""
    work_noun: str
    instructions_template: str
    progress_template: str
    overview_template = ""
    """Shown on a study's first page, a draft's included."""
    person_route = ""
    """The name of the route to a person's own page in the console, if they have one."""
    group_columns: Mapping[str, Column] = {}
    """The columns of `person_values` that directly follow a person's number."""

    @abstractmethod
    def check(self, study: "Study", *, opening: bool) -> None:
        """Raise UserError if what the document refers to is missing, or is not ready to open."""

    @abstractmethod
    def prepare(self, study: "Study", progress: Progress) -> None:
        """Prepare the work. Running it again resumes where it stopped."""

    @abstractmethod
    def vacancy(self, study: "Study", person: "Person | None" = None) -> NextPage:
        """WORK, WAIT or NO_WORK, for someone who arrives now. Reserves nothing for them."""

    @abstractmethod
    def step(self, person: "Person") -> NextPage:
        """What someone who has read the instructions does next. May reserve work for them."""

    @abstractmethod
    def work_page(self, request: HttpRequest, person: "Person") -> HttpResponse:
        """The page for the steps WORK and DONE."""

    @abstractmethod
    def work_done(self, people: Iterable["Person"]) -> dict[int, int]:
        """Units of work by person id."""

    @abstractmethod
    def progress(self, study: "Study") -> "StudyProgress": ...

    def checks_within_work(self, person: "Person") -> int:
        """Attention checks that the design asks among its own questions."""
        return 0

    def tabs(self, study: "Study") -> Mapping[str, str]:
        """More pages for the researcher: titles by route name."""
        return {}

    def outline(self, study: "Study") -> list[str]:
        """What a draft would do, for the command line."""
        return []

    def report(self, study: "Study") -> list[str]:
        """For the command line. It may cost more than `progress`."""
        return self.progress(study).lines()

    def statuses(self, people: Iterable["Person"]) -> dict[int, str]:
        """By person id. A design may know more about those who have started."""
        return {person.pk: person.status for person in people}

    def person_columns(self, study: "Study") -> dict[str, Column]:
        """The columns of `person_values` that follow the shared ones."""
        return {}

    def person_values(self, people: Iterable["Person"]) -> dict[int, dict[str, Any]]:
        """By person id, then by column."""
        return {}

    def methods(self, study: "Study") -> str:
        """A paragraph for a paper, with the study's real counts."""
        return ""

    def images(self, study: "Study") -> Iterator[tuple[str, bytes]]:
        """The files that the tables name."""
        return iter(())


class StudyProgress(ABC):
    done: int
    total: int
    changes: int
    """Rises whenever the study's data may have changed."""

    @abstractmethod
    def lines(self) -> list[str]:
        """For the command line. The first is a summary."""


_by_preset: dict[str, Design] = {}


def register(design: Design) -> None:
    _by_preset.update(dict.fromkeys(design.presets, design))


def preset_names() -> list[str]:
    return sorted(_by_preset)


def get_design(preset: object) -> Design:
    if found := _by_preset.get(str(preset)):
        return found
    if preset is None:
        raise UserError(
            'The study document needs a line such as: design = "face-labelling". It goes above the '
            f"first [heading]. The designs are: {', '.join(preset_names())}."
        )
    variants = [name for design in dict.fromkeys(_by_preset.values()) for name in design.variants]
    if preset in variants:
        raise UserError(
            f"'{preset}' is a variant, which a document cannot name as its design. "
            + by_audience(
                command=f"Use --design {preset}.",
                page="Choose it under New study.",
                python="Choose it in the console.",
            )
        )
    known = [*preset_names(), *variants]
    raise UserError(f"There is no design '{preset}'. {suggest(str(preset), known)}")
