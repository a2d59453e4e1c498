"""Find a page's forms in its HTML, and refill one of them with the submitted values."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from itertools import accumulate
from urllib.parse import unquote, urljoin, urlsplit

from django.utils.html import escape

Fields = dict[str, list[str]]
CHECKABLE = ("checkbox", "radio")
NEVER_FILLED = ("hidden", "password", "file", "submit", "button", "reset", "select")


@dataclass
class Tag:
    kind: str
    """The tag's name, or an input's type."""
    attributes: dict[str, str | None]
    start: int
    end: int
    """The end of the start tag. For a textarea, the end of its text."""
    name: str = ""
    """The field's name. An option has the name of its select."""

    @property
    def value(self) -> str:
        return self.attributes.get("value", "on" if self.kind in CHECKABLE else "") or ""


@dataclass
class Form:
    tag: Tag
    path: str
    button_paths: set[str] = field(default_factory=set)
    """Where a button with a formaction sends it instead."""
    controls: list[Tag] = field(default_factory=list)
    details: list[Tag] = field(default_factory=list)
    """The details elements that it is in."""

    def values(self, *kinds: str) -> Fields:
        found: Fields = {}
        for control in self.controls:
            if control.kind in kinds:
                found.setdefault(control.name, []).append(control.value)
        return found


def find_submitted_form(forms: list[Form], path: str, fields: Fields) -> Form | None:
    """The form that sent these fields. Forms in rows share a URL, and differ in hidden fields."""

    def differences(form: Form) -> int:
        buttons, texts = form.values("button"), form.values("text", "textarea", "number", "select")
        return (
            len(fields.keys() - {control.name for control in form.controls})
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
        self.details: list[Tag] = []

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
            self.details.append(found)
        elif tag == "form" and given.get("method") == "post":
            self.form = Form(found, self._path(given.get("action")), details=self.details.copy())
            self.forms.append(self.form)
        elif self.form and tag in ("input", "textarea", "select", "button") and found.name:
            self.form.controls.append(found)
        elif self.form and tag == "option" and (last := self._last("select", "option")):
            found.name = last.name
            self.form.controls.append(found)

    def handle_endtag(self, tag: str) -> None:
        if tag == "form":
            self.form = None
        elif tag == "details" and self.details:
            self.details.pop()
        elif tag == "textarea" and (last := self._last("textarea")):
            last.end = self._offset()

    def handle_data(self, data: str) -> None:
        """An option that has no value sends its text."""
        if last := self._last("option"):
            last.attributes.setdefault("value", data.strip())


def parse_forms(html: str, page: str) -> list[Form]:
    """The page's POST forms. `page` is the path at which the HTML is shown."""
    parser = _Parser(html, page)
    parser.feed(html)
    return parser.forms


def fill(html: str, form: Form, fields: Fields) -> str:
    """The page with this form filled in, expanded, and marked data-refused."""
    edits = [(tag, _render_tag("details", tag, open=None)) for tag in form.details]
    edits.append((form.tag, _render_tag("form", form.tag, **{"data-refused": None})))
    waiting = {name: iter(values) for name, values in fields.items()}
    for control in form.controls:
        if control.kind in NEVER_FILLED or "disabled" in control.attributes:
            continue
        chosen = None if control.value in fields.get(control.name, ()) else False
        if control.kind in CHECKABLE:
            edits.append((control, _render_tag("input", control, checked=chosen)))
        elif control.kind == "option":
            if control.name in fields:
                edits.append((control, _render_tag("option", control, selected=chosen)))
        elif (typed := next(waiting.get(control.name, iter(())), None)) is None:
            continue
        elif control.kind == "textarea":
            edits.append((control, f"{_render_tag('textarea', control)}\n{escape(typed)}"))
        else:
            edits.append((control, _render_tag("input", control, value=typed)))
    parts, at = [], 0
    for tag, text in edits:
        parts += [html[at : tag.start], text]
        at = tag.end
    return "".join([*parts, html[at:]])


def _render_tag(element: str, tag: Tag, /, **changes: str | bool | None) -> str:
    """The start tag. False removes an attribute."""
    kept = {name: value for name, value in (tag.attributes | changes).items() if value is not False}
    pairs = (name if value is None else f'{name}="{escape(value)}"' for name, value in kept.items())
    return f"<{' '.join([element, *pairs])}>"
