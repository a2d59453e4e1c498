"""The account of how each input was read, with which every result begins."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from foundation.wording import abridge, count

LONG = "one row per label"


@dataclass(frozen=True)
class Counts:
    faces: int
    coders: int | None
    """None if no column says who gave a label."""
    labels: int

    def __str__(self) -> str:
        coders = [] if self.coders is None else [count(self.coders, "coder")]
        return abridge([count(self.faces, "face"), *coders, count(self.labels, "label")])


@dataclass(frozen=True)
class Reading:
    name: str
    origin: str = "file"
    """file, data frame, study, collection or audit."""
    file: str | None = None
    sheet: str | None = None
    other_sheets: Sequence[str] = ()
    layout: str | None = None
    shape: str | None = None
    rows: int | None = None
    roles: dict[str, str | list[str]] = field(default_factory=dict)
    """A wide table has several columns in one role."""
    counts: Counts | None = None

    @property
    def is_stored(self) -> bool:
        return self.origin in ("study", "collection", "audit")

    def to_dict(self) -> dict[str, Any]:
        plain = asdict(self)
        return plain | (plain.pop("counts") or dict.fromkeys(Counts.__annotations__))

    def __str__(self) -> str:
        details = [
            self.sheet and f"sheet {self.sheet}",
            self.other_sheets and f"not {abridge(self.other_sheets)}",
            self.layout,
            self.shape != LONG and self.shape,
        ]
        how = ", ".join(str(detail) for detail in details if detail)
        name = f"the {self.origin} {self.name}" if self.is_stored else self.file or self.name
        size = self.counts or (self.rows is not None and count(self.rows, "row"))
        return name + (f" ({how})" if how else "") + (f": {size}" if size else "")

    @property
    def roles_text(self) -> str:
        """Empty for what we stored ourselves, whose columns need no explaining."""
        named = {} if self.is_stored else self.roles
        return "; ".join(
            f"{role} = {columns if isinstance(columns, str) else abridge(columns)}"
            for role, columns in named.items()
        )


@dataclass
class ReadAs:
    inputs: list[Reading] = field(default_factory=list)
    counts: Counts | None = None
    """Of all the inputs' labels together."""
    shared_faces: int | None = None
    """With several inputs of labels, how many faces are in more than one."""
    identity: str = ""
    """A sentence, if the inputs' faces were taken to be different ones."""

    def set_roles(self, roles: Mapping[str, Any]) -> None:
        """For a kind whose columns are named by its options."""
        self.inputs = [replace(reading, roles=dict(roles)) for reading in self.inputs]

    def to_dict(self) -> dict[str, Any]:
        counts = asdict(self.counts) if self.counts else dict.fromkeys(Counts.__annotations__)
        inputs = [reading.to_dict() for reading in self.inputs]
        return {"inputs": inputs, **counts, "shared_faces": self.shared_faces, "text": self.lines()}

    @property
    def together(self) -> str:
        if self.shared_faces is None or not self.counts:
            return ""
        shared = f"{count(self.shared_faces, 'face is', 'faces are')} in several inputs."
        sentences = [f"Together: {self.counts}.", self.shared_faces and shared, self.identity]
        return " ".join(str(sentence) for sentence in sentences if sentence)

    def lines(self) -> list[str]:
        if not self.inputs:
            return []
        lines = [f"Read {'; '.join(map(str, self.inputs))}."]
        lines += filter(None, [self.together])
        by_roles: dict[str, list[str]] = {}
        for reading in self.inputs:
            if reading.roles_text:
                by_roles.setdefault(reading.roles_text, []).append(reading.name)
        for roles, names in by_roles.items():
            whose = "" if len(names) == len(self.inputs) else f" of {abridge(names)}"
            lines.append(f"Columns{whose}: {roles}.")
        return lines
