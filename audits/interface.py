"""What a kind of audit declares about itself."""

from argparse import ArgumentParser
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from crowd.studies.schema import Section
from foundation.tables.writer import Table

if TYPE_CHECKING:
    from audits.models import Audit
    from audits.runner import Work
    from crowd.models import Study


class AuditDocument(Section):
    """Stored documents are read with these classes for ever, so a new setting needs a default.

    An audit can open only the files and folders that the three methods below name.
    """

    audit: str
    seed: int
    simulated: bool = False
    """The model is made up. Its pages, reports and exports then say so."""

    def input_files(self) -> list[str]:
        """Tables and lists. They are copied, so that a resumed audit reads what it began with."""
        return []

    def files_in_place(self) -> list[str]:
        """Vectors and folders of images, which are too large to copy."""
        return []

    def model_names(self) -> list[str]:
        """Hugging Face models, each a name on the hub or a folder."""
        return []


@dataclass(frozen=True)
class Plan:
    """What is still to do, shown before anything is spent."""

    lines: Sequence[str]
    calls: int = 0
    """To a server that may charge for them. Any at all need the researcher's yes."""


@dataclass(frozen=True)
class Export:
    description: str
    read: Callable[["Audit"], Table]


@dataclass(frozen=True)
class Standing:
    done: int
    total: int
    lines: Sequence[str] = field(default_factory=list)


@dataclass(frozen=True)
class Entry:
    """A field of the console's form. Left empty, it changes nothing."""

    label: str
    hint: str = ""
    shape: Literal["text", "integer", "number", "lines", "file", "files"] = "text"
    choices: Callable[[], Sequence[str]] | None = None


class Pause(Exception):
    """Stop cleanly until someone resumes: the budget is spent, say. The message is shown."""


class Later(Exception):
    """Nothing can be done for a while, as when a batch is at the provider. Frees the worker."""

    def __init__(self, words: str, seconds: float) -> None:
        super().__init__(words)
        self.seconds = seconds


class AuditKind:
    """Every page and `--help` loads these, so they import heavy libraries only where used."""

    name: str
    title: str
    purpose: str
    document_type: type[AuditDocument]
    preset: Path
    analysis: str
    """The kind of analysis that reports it."""
    tables: Mapping[str, Export]
    spends = False
    """Whether it takes a budget."""
    metered = False
    """Whether it calls through `providers.calling`, and so takes prices, a pace and batches."""
    uses_gpu = False
    """Whether a GPU may speed it up. It then takes `--device`, and asks `Work.device`."""
    fields: Mapping[str, "Entry"] = {}
    """The console's form, by the dotted key of the document that each entry sets."""
    panel = ""
    """A template for the audit's page, which is given `audit`."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        """Its own flags."""

    def settings(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """What those flags lay over the document. A None, at any depth, changes nothing."""
        return {}

    def form_settings(self, entered: dict[str, Any]) -> dict[str, Any]:
        """What the console's form lays over the document. A file is entered as its name."""
        return entered

    def plan(self, audit: "Audit") -> Plan:
        """Spends nothing. A UserError from a new audit's plan refuses the audit."""
        raise NotImplementedError

    def run(self, audit: "Audit", work: "Work") -> None:
        """Do what is not yet stored, and return once all is. It may be killed at any moment."""
        raise NotImplementedError

    def calls_server(self, audit: "Audit") -> bool:
        """If so, running it needs the spending permission."""
        model = audit.document.model if self.metered else None
        return bool(model and model.server and not model.in_process)

    def spent(self, audit: "Audit") -> float:
        """At the prices that were given for it."""
        meter = getattr(audit, "meter", None)
        return meter.spent if meter else 0.0

    def check_budget(self, audit: "Audit") -> None:
        """Raises a UserError if no budget can ever hold."""

    def has_results(self, audit: "Audit") -> bool:
        """If not, an audit that failed or stopped may be discarded, or replaced under its name."""
        return True

    def standing(self, audit: "Audit") -> Standing:
        """Cheap, since pages poll it. By default, what `Work.step` last said."""
        return Standing(audit.progress.get("done", 0), audit.progress.get("total", 0))

    def studies(self, audit: "Audit") -> list["Study"]:
        """Those that its report reads, so that their changes and withdrawals reach it."""
        return []
