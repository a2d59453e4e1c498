"""The settings of a document that the console's form offers. The rest are edited as TOML."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

Path = tuple[str | int, ...]
Kind = Literal["line", "text", "number", "money", "tick", "ticks", "choice", "list", "questions"]


class Setting(NamedTuple):
    path: Path
    label: str
    kind: Kind = "line"
    hint: str = ""
    choices: Sequence[tuple[str, str]] = ()
    default: Any = None
    """What the setting is when a document leaves it out."""

    @property
    def name(self) -> str:
        return "-".join(map(str, self.path))

    def read(self, document: Mapping[str, Any]) -> Any:
        value: Any = document
        try:
            for part in self.path:
                value = value[part]
        except KeyError:
            return self.default
        return value

    def write(self, document: dict[str, Any], value: Any) -> None:
        table: Any = document
        for part in self.path[:-1]:
            table = table[part] if isinstance(part, int) else table.setdefault(part, {})
        table[self.path[-1]] = value


Groups = dict[str, list[Setting]]
"""By the heading that they stand under."""
