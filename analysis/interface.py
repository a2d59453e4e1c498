"""What a kind of analysis declares about itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import Field
from pydantic_core import core_schema

from foundation.errors import UserError
from foundation.options import Input, Options

if TYPE_CHECKING:
    from pandas import DataFrame

    from analysis.datasets.dataset import Dataset

LABELLING, IMAGE_SEARCH, STATUS_SURVEY = "face-labelling", "image-search", "occupation-status"

Column = Annotated[str, Input("column")]
"""An option that names one of the dataset's columns."""


@dataclass(frozen=True)
class Role:
    """What a column means to an analysis, such as the coder or the age."""

    description: str
    usual_names: Sequence[str]
    """The most likely first. Case and punctuation are ignored."""
    listed: bool = True
    """False for the bookkeeping columns of our own exports, which nobody needs to choose."""


COMMON_ROLES = {
    "study": Role("the study that the row came from", ["study"], listed=False),
    "pilot": Role("whether the row is from a pilot", ["pilot"], listed=False),
    "machine": Role("whether a model labelled the row", ["machine_labelled"], listed=False),
    "simulated": Role("whether the row is simulated", ["simulated"], listed=False),
}


@dataclass(frozen=True)
class Source:
    """The value of an option that takes a further table: a file, a data frame or a study."""

    entered_as: ClassVar[Input] = Input("table", items="repeat")

    table: "Path | DataFrame | None" = None
    study_name: str = ""
    read_study: "Callable[[str], Dataset] | None" = None
    """Reads the study's table with the given name."""

    @property
    def name(self) -> str:
        return self.table.name if isinstance(self.table, Path) else self.study_name or "data frame"

    @property
    def input(self) -> "Path | DataFrame":
        if self.table is None:
            raise UserError(f"'{self.name}' is a study, but this setting needs a file.")
        return self.table

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        # Text is never read as a path, so a request cannot name a file on the server.
        return core_schema.no_info_before_validator_function(
            lambda value: cls(value) if isinstance(value, Path) else value,
            core_schema.is_instance_schema(cls),
        )


STUDY_OR_FILE = Input("table", items="repeat", metavar="NAME|FILE")
StudyOrFile = Annotated[Source, STUDY_OR_FILE]
"""A further table for which the form also offers the project's studies."""


class InputOptions(Options):
    """What every kind's options include."""

    heading = "How to read the table"

    sheet: list[str] = Field(
        default=[], description="A workbook's sheets to read. Each is an input of its own."
    )


@dataclass(frozen=True)
class Kind:
    title: str
    purpose: str
    """One sentence, for lists and for `--help`."""
    roles: Mapping[str, Role]
    options: type[Options] = InputOptions
    """Every field needs a default."""
    reads: Literal["table", "rows", "labels", "ratings"] = "table"
    """All but a table may come from several studies or collections. Labels may also have any
    shape. Ratings are labels whose coders are compared."""
    studies: Mapping[str, str] = field(default_factory=dict)
    """The study designs that it can analyse, each with the table that it reads."""
    audits: Mapping[str, str] = field(default_factory=dict)
    """The kinds of audit that it can analyse, each with the table that it reads."""
    collections: bool = False
    """Whether it can also analyse a collection."""
    automatic: Sequence[str] = ()
    """The designs whose Results tab and replication pack run it automatically."""
    questions: Sequence[str] = ()
    """The keys of the questions that a labelling study must ask for it to run automatically."""
    pack_tables: Mapping[str, str] = field(default_factory=dict)
    """Options that take another of a study's tables when it is analysed from its exports."""
    mixed_files: bool = False
    """Whether its inputs may have different columns, as those of labels always may."""
    order: int = 100
    name: str = ""
    """Set from the name of its package."""

    @property
    def code(self) -> ModuleType:
        """Has `run(dataset, options)`.

        It may have `find_references(tables, columns)`, for inputs that are not the user's own data,
        and `combine_inputs(datasets, options)`, for inputs of different sorts.
        """
        return import_module(f"analysis.kinds.{self.name.replace('-', '_')}.run")
