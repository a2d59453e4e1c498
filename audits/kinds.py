"""What a kind of audit must define: its document, its options, its plan and its work."""

import secrets
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from audits.models import Audit, load_kinds
from audits.runner import Turn
from crowd.models import Study
from foundation import documents
from foundation.errors import UserError, suggest
from foundation.options import Options
from foundation.tables.spec import TableSpec

NOUN = "audit file"


class AuditDocument(documents.Section):
    """An audit can open only the files and folders that the three methods below name."""

    audit: str
    seed: int
    simulated: bool = False
    """The model is simulated. Its pages, reports and exports then say so."""

    def input_files(self) -> list[str]:
        """Tables and lists. They are copied, so that a resumed audit reads what it began with."""
        return []

    def files_in_place(self) -> list[str]:
        """Vectors and folders of images, which are too large to copy."""
        return []

    def model_names(self) -> list[str]:
        """Hugging Face models, each a name on the hub or a folder."""
        return []


class AuditOptions(Options):
    """The flags and form fields of a new audit. Each one that is given overrides the document."""

    def to_settings(self) -> dict[str, Any]:
        """In the document's structure. A None, at any depth, changes nothing."""
        raise NotImplementedError


@dataclass(frozen=True)
class Plan:
    """What is left to do, shown before anything is spent."""

    lines: Sequence[str]
    calls: int = 0
    """To a server that may charge for them. The researcher must confirm any such calls."""


@dataclass(frozen=True)
class Status:
    done: int
    total: int
    lines: Sequence[str] = ()


class AuditKind:
    """Every page and `--help` loads these, so they import heavy libraries only where used."""

    name: str
    title: str
    purpose: str
    document_type: type[AuditDocument]
    options_type: type[AuditOptions]
    analysis: str
    """The kind of analysis that reports it."""
    tables: Sequence[TableSpec[Audit]]
    has_budget = False
    is_metered = False
    """Whether it calls through `dispatch`, and so takes prices, concurrency and batches."""
    uses_gpu = False
    """Whether a GPU may speed it up. It then takes `--device`, and reads `Turn.device`."""
    panel = ""
    """A template for the audit's page, which is given `audit`."""

    @cached_property
    def preset(self) -> Path:
        return Path(__file__).parent / self.name / "preset.toml"

    def compose_document(self, *layers: Mapping[str, Any]) -> str:
        """The preset, with each layer merged in."""
        settings: dict[str, Any] = {"audit": self.name, "seed": secrets.randbelow(10**9)}
        documents.merge(settings, *map(_drop_unset, layers))
        if settings["audit"] != self.name:
            raise UserError(
                f"The audit file is for an audit of {settings['audit']}, not of {self.name}. "
                "Create that kind of audit with it, or give another file."
            )
        preset = self.preset.read_text("utf-8")
        return documents.compose(self.document_type, preset, settings, noun=NOUN)

    def parse_document(self, text: str) -> Any:
        return _parse_document(self.document_type, text)

    def plan(self, audit: Audit) -> Plan:
        """Spends nothing. A UserError from a new audit's plan rejects the audit."""
        raise NotImplementedError

    def run(self, audit: Audit, turn: Turn) -> None:
        """Do what is not yet stored, and return once all of it is. It may be killed at any time."""
        raise NotImplementedError

    def calls_server(self, audit: Audit) -> bool:
        """If so, running it needs the spending permission."""
        model = audit.document.model if self.is_metered else None
        return bool(model and model.server and not model.in_process)

    def spent(self, audit: Audit) -> float:
        """At the prices that were given for it."""
        meter = getattr(audit, "meter", None)
        return meter.spent if meter else 0.0

    def check_budget(self, audit: Audit) -> None:
        """Raises a UserError if a budget could never be enforced."""

    def has_results(self, audit: Audit) -> bool:
        """If not, an audit that failed or stopped may be discarded, or replaced under its name."""
        return not self.is_metered or audit.calls.exists() or audit.batches.exists()

    def status(self, audit: Audit) -> Status:
        """Must be cheap, since pages poll it. By default, the last progress that was reported."""
        return Status(audit.progress.get("done", 0), audit.progress.get("total", 0))

    def studies(self, audit: Audit) -> list[Study]:
        """Those that its report reads, so that their changes and withdrawals outdate it."""
        return []


def get_kind(name: str) -> AuditKind:
    if name not in (kinds := load_kinds()):
        raise UserError(f"There is no kind of audit '{name}'. {suggest(name, kinds)}")
    return kinds[name]


@lru_cache(maxsize=64)
def _parse_document(document_type: type[AuditDocument], text: str) -> AuditDocument:
    return documents.validate(document_type, tomllib.loads(text), noun=NOUN)


def _drop_unset(settings: Mapping[str, Any]) -> dict[str, Any]:
    given = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            value = _drop_unset(value) or None
        if value is not None:
            given[key] = value
    return given
