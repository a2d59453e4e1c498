"""Find a page's forms in its HTML, and put back into one of them what was sent from it."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from itertools import accumulate
from urllib.parse import unquote, urljoin, urlsplit

from django.utils.html import escape

Fields = dict[str, list[str]]
TICKS = ("checkbox", "radio")
NEVER_FILLED = ("hidden", "password", "file", "submit", "button", "reset", "select")


@dataclass
class Tag:
    kind: str
    """The tag's name, or an input's type."""
    attributes: dict[str, str | None]
    start: int
    end: int
    """Of the start tag. For a textarea, of its text."""
    name: str = ""
    """Of the field. An option has its select's."""

    @property
    def value(self) -> str:
        return self.attributes.get("value", "on" if self.kind in TICKS else "") or ""


@dataclass
class Form:
    tag: Tag
    path: str
    button_paths: set[str] = field(default_factory=set)
    """Where a button with a formaction sends it instead."""
    controls: list[Tag] = field(default_factory=list)
    folds: list[Tag] = field(default_factory=list)
    """The details elements that it is in."""

    def values(self, *kinds: str) -> Fields:
        found: Fields = {}
        for one in self.controls:
            if one.kind in kinds:
                found.setdefault(one.name, []).append(one.value)
        return found


def sender(forms: list[Form], path: str, fields: Fields) -> Form | None:
    """The form that these came from. Rows' forms share an address, and differ in hidden fields."""

    def differences(form: Form) -> int:
        buttons, texts = form.values("button"), form.values("text", "textarea", "number", "select")
        return (
            len(fields.keys() - {one.name for one in form.controls})
            + len(texts.keys() - fields.keys())
            + sum(fields.get(name, [""])[0] not in values for name, values in buttons.items())
        )

    def is_same_row(form: Form) -> bool:
        return all(fields.get(name, own) == own for name, own in form.values("hidden").items())

    fitting = (
        form for form in forms if path in {form.path, *form.button_paths} and is_same_row(form)
    )
    return min(fitting, key=differences, default=None)


class _Parser(HTMLParser):
    def __init__(self, html: str, page: str) -> None:
        super().__init__()
        self.page = page
        self.lines = [0, *accumulate(len(line) + 1 for line in html.split("\n"))]
        self.forms: list[Form] = []
        self.form: Form | None = None
        self.folds: list[Tag] = []

    def _offset(self) -> int:
        line, column = self.getpos()
        return self.lines[line - 1] + column

    def _path(self, action: str | None) -> str:
        return unquote(urlsplit(urljoin(self.page, action or "")).path)

    def _last(self, *kinds: str) -> Tag | None:
        last = self.form.controls[-1] if self.form and self.form.controls else None
        return last if last and last.kind in kinds else None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given, start = dict(attrs), self._offset()
        kind = (given.get("type") or "text") if tag == "input" else tag
        end = start + len(self.get_starttag_text() or "")
        found = Tag(kind, given, start, end, given.get("name") or "")
        if self.form and "formaction" in given:
            self.form.button_paths.add(self._path(given["formaction"]))
        if tag == "details":
            self.folds.append(found)
        elif tag == "form" and given.get("method") == "post":
            self.form = Form(found, self._path(given.get("action")), folds=self.folds.copy())
            self.forms.append(self.form)
        elif self.form and tag in ("input", "textarea", "select", "button") and found.name:
            self.form.controls.append(found)
        elif self.form and tag == "option" and (last := self._last("select", "option")):
            found.name = last.name
            self.form.controls.append(found)

    def handle_endtag(self, tag: str) -> None:
        if tag == "form":
            self.form = None
        elif tag == "details" and self.folds:
            self.folds.pop()
        elif tag == "textarea" and (last := self._last("textarea")):
            last.end = self._offset()

    def handle_data(self, data: str) -> None:
        """An option that has no value sends its text."""
        if last := self._last("option"):
            last.attributes.setdefault("value", data.strip())


def forms_in(html: str, page: str) -> list[Form]:
    """Those that are sent by POST. `page` is the path at which the HTML is shown."""
    parser = _Parser(html, page)
    parser.feed(html)
    return parser.forms


def fill(html: str, form: Form, fields: Fields) -> str:
    """The page with this form filled in, unfolded, and marked data-refused."""
    edits = [(one, _written("details", one, open=None)) for one in form.folds]
    edits.append((form.tag, _written("form", form.tag, **{"data-refused": None})))
    waiting = {name: iter(values) for name, values in fields.items()}
    for one in form.controls:
        if one.kind in NEVER_FILLED or "disabled" in one.attributes:
            continue
        chosen = None if one.value in fields.get(one.name, ()) else False
        if one.kind in TICKS:
            edits.append((one, _written("input", one, checked=chosen)))
        elif one.kind == "option":
            if one.name in fields:
                edits.append((one, _written("option", one, selected=chosen)))
        elif (typed := next(waiting.get(one.name, iter(())), None)) is None:
            continue
        elif one.kind == "textarea":
            edits.append((one, f"{_written('textarea', one)}\n{escape(typed)}"))
        else:
            edits.append((one, _written("input", one, value=typed)))
    parts, at = [], 0
    for tag, text in edits:
        parts += [html[at : tag.start], text]
        at = tag.end
    return "".join([*parts, html[at:]])


def _written(element: str, tag: Tag, /, **changes: str | bool | None) -> str:
    """The start tag. False takes an attribute away."""
    kept = {name: value for name, value in (tag.attributes | changes).items() if value is not False}
    pairs = (name if value is None else f'{name}="{escape(value)}"' for name, value in kept.items())
    return f"<{' '.join([element, *pairs])}>"
