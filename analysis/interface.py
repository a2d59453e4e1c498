"""What a kind of analysis declares about itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic_core import core_schema

from foundation.errors import UserError
from foundation.options import Input, Options

if TYPE_CHECKING:
    from pandas import DataFrame

    from crowd.models import Study

LABELLING, IMAGE_SEARCH, STATUS_SURVEY = "face-labelling", "image-search", "occupation-status"

NAMES_A_COLUMN = "names a column"
Column = Annotated[str, NAMES_A_COLUMN, Input("column")]
"""A setting that names one of the table's columns. `Data.named` finds it."""


@dataclass(frozen=True)
class Role:
    """A part that a column plays."""

    description: str
    usual_names: Sequence[str]
    """The likeliest first. Letter case and punctuation do not matter."""
    listed: bool = True
    """False for the bookkeeping columns of our own exports, which nobody needs to choose."""


COMMON_ROLES = {
    "study": Role("the study that the row came from", ["study"], listed=False),
    "pilot": Role("whether the row is a pilot's", ["pilot"], listed=False),
    "machine": Role("whether the row's labels are a model's", ["machine_labelled"], listed=False),
    "simulated": Role("whether the row is simulated", ["simulated"], listed=False),
}


@dataclass(frozen=True)
class Source:
    """A table to read: a file, or a stored study's."""

    entered_as: ClassVar[Input] = Input("table", items="repeat")

    path: Path | None = None
    study: "Study | None" = None
    frame: "DataFrame | None" = None
    read_study: "Callable[[str], Any] | None" = None

    @property
    def name(self) -> str:
        return self.study.name if self.study else self.path.name if self.path else "data frame"

    @property
    def input(self) -> "Path | DataFrame":
        return self.file if self.frame is None else self.frame

    @property
    def file(self) -> Path:
        if self.path is None:
            raise UserError(f"'{self.name}' is a study, and this setting needs a file.")
        return self.path

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        # Text is never taken for a path, so a request cannot name a file on the server.
        return core_schema.no_info_before_validator_function(
            lambda value: cls(value) if isinstance(value, Path) else value,
            core_schema.is_instance_schema(cls),
        )


MAY_BE_A_STUDY = "may be a study"
STUDY_OR_FILE = Input("table", metavar="NAME|FILE")
StudyOrFile = Annotated[Source, MAY_BE_A_STUDY, STUDY_OR_FILE]
"""A further table for which the form offers the project's studies too."""


Settings = Options


@dataclass(frozen=True)
class Kind:
    title: str
    purpose: str
    """One sentence, for lists and for `--help`."""
    roles: Mapping[str, Role]
    options: type[Options] = Options
    """Each of its fields needs a default."""
    settings: type[Options] = Options
    studies: Mapping[str, str] = field(default_factory=dict)
    """The designs that it suits, each with the table of such a study that it reads."""
    audits: Mapping[str, str] = field(default_factory=dict)
    """The kinds of audit that it suits, each with the table that it reads."""
    collections: bool = False
    """Whether it also reads a collection, by its `from_collection`."""
    automatic: Sequence[str] = ()
    """The designs whose Results tab and replication pack run it unasked."""
    questions: Sequence[str] = ()
    """The keys of those that a labelling study must ask, for it to run unasked."""
    pack_settings: Mapping[str, str] = field(default_factory=dict)
    """Settings that take more of a study's tables, when it is analysed from its exports."""
    mixed_files: bool = False
    """Whether several files may have different columns."""
    order: int = 100
    name: str = ""
    """Filled in from its package's name."""

    def __post_init__(self) -> None:
        model = self.options if self.settings is Options else self.settings
        object.__setattr__(self, "options", model)
        object.__setattr__(self, "settings", model)

    def runs_unasked(self, study: "Study") -> bool:
        scheme = getattr(study.document, "labelling", None)
        asked = scheme is None or all(map(scheme.question, self.questions))
        return asked and study.document.design in self.automatic

    @property
    def code(self) -> ModuleType:
        """It has `run(data, settings)`, and may have `from_study`, `from_audit`, `from_files`."""
        return import_module(f"analysis.kinds.{self.name.replace('-', '_')}.run")
