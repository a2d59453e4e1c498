"""Messages that mention options, in the words of whoever reads them.

A mention is JSON between two Unicode noncharacters, which are reserved for a program's internal
use. So a message stays a `str` that can be formatted into another, or stored by a job. It is
rendered on its way out: by `middleware` for pages and the API, by `Command.say` for commands, and
by the log's filter. Code that writes a message to a file calls one of the `for_` functions itself.
"""

import json
import shlex
from collections.abc import Mapping
from typing import Any

START, END = "\ufdd0", "\ufdd1"


def mention(name: str, value: Any = None, *, label: str = "", flag: str = "") -> str:
    """An option, with a value if one is given: `--level ordinal`, or `level="ordinal"`.

    A tuple is a range. False is a flag that is turned off.
    """
    flag = flag or flag_name(name)
    if value is None:
        command, page, python = flag, "", name
    elif value is True:
        command, page, python = flag, " turned on", f"{name}=True"
    elif value is False:
        command, page, python = f"--no-{flag[2:]}", " turned off", f"{name}=False"
    elif isinstance(value, tuple):
        low, high = value
        command, page = f"{flag} {low} {high}", f" set to {low} to {high}"
        python = f"{name}=({low}, {high})"
    else:
        items = value if isinstance(value, list) else None
        text = ",".join(f'"{one}"' if "," in one else one for one in items) if items else str(value)
        command, page = f"{flag} {shlex.quote(text)}", f" set to {text}"
        python = f"{name}={json.dumps(value, ensure_ascii=False)}"
    label = label or default_label(name)
    return _pack(command=command, page=page, python=f"`{python}`", option=name, label=label)


def mention_column(role: str, column: str | None = None) -> str:
    """The choice of a column for a role: `--column coder=NAME`. "" is the choice of none.

    `file.csv:coder` is the role in that input alone.
    """
    name = "NAME" if column is None else column
    choice = "" if column is None else f" set to {column or 'None'}"
    return by_audience(
        command=f"--column {shlex.quote(f'{role}={name}')}",
        page=f"“{default_label(role.rpartition(':')[2])}”{choice}",
        python=f"`columns={json.dumps({role: name}, ensure_ascii=False)}`",
    )


def by_audience(*, command: str = "", page: str = "", python: str | None = None) -> str:
    """Text that differs by reader, and may hold mentions. Python's is the command's by default."""
    return _pack(command=command, page=page, python=command if python is None else python)


def for_command(message: str) -> str:
    return _render(message, "command", {})


def for_python(message: str) -> str:
    """Also for the API and for JSON, where options have the same names."""
    return _render(message, "python", {})


def for_page(message: object, labels: Mapping[str, str] | None = None) -> str:
    """`labels` are those of the page's form, by option, and override the mentions' own."""
    return _render(str(message), "page", labels or {})


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def default_label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _pack(**parts: str) -> str:
    return START + json.dumps(parts) + END


def _render(message: str, audience: str, labels: Mapping[str, str]) -> str:
    first, *pieces = message.split(START)
    rendered = [first]
    for piece in pieces:
        packed, _, rest = piece.partition(END)
        try:
            parts = json.loads(packed)
            text = parts[audience]
            if audience == "page" and "option" in parts:
                text = f"“{labels.get(parts['option'], parts['label'])}”{text}"
            rendered += [_render(text, audience, labels), rest]
        except (ValueError, TypeError, LookupError, AttributeError):
            rendered.append(piece)  # The noncharacter came from the user's data.
    return "".join(rendered)
