"""A set of options as a Django form."""

from collections.abc import Collection, Mapping
from typing import Any, Generic, TypeVar

from django import forms

from foundation.errors import UserError
from foundation.options import Choices, Option, OptionError, Options, join_list, split_list
from foundation.options.messages import for_page
from foundation.web.uploaded_files import FilesField

MAX_LIST_LENGTH = 50_000
Model = TypeVar("Model", bound=Options)


class TextField(forms.CharField):
    widget = forms.Textarea({"rows": 3})

    def to_python(self, value: Any) -> str:
        # A browser sends every line break as two characters.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class LinesField(TextField):
    """A list with one item per line."""

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(str, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)


class CommaListField(forms.CharField):
    def __init__(self, **arguments: Any) -> None:
        super().__init__(max_length=MAX_LIST_LENGTH, **arguments)
        self.help_text = f"{self.help_text} Separate them with commas.".lstrip()

    def prepare_value(self, value: Any) -> Any:
        return join_list(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return split_list(super().clean(value))


class RangeWidget(forms.MultiWidget):
    def __init__(self) -> None:
        ends = ({"aria-label": end, "placeholder": end, "step": "any"} for end in ("From", "To"))
        super().__init__([forms.NumberInput(attrs) for attrs in ends], {"class": "short"})

    def decompress(self, value: Any) -> list[Any]:
        return [None, None]


class RangeField(forms.MultiValueField):
    widget = RangeWidget

    def __init__(self, **arguments: Any) -> None:
        super().__init__([forms.FloatField(), forms.FloatField()], **arguments)

    def compress(self, ends: list[Any]) -> list[float] | None:
        if None in ends:
            raise forms.ValidationError("Give both ends, or neither.")
        return ends or None


FIELDS: dict[str, type[forms.Field]] = {
    "flag": forms.BooleanField,
    "integer": forms.IntegerField,
    "number": forms.FloatField,
    "range": RangeField,
    "long_text": TextField,
}


def choice_field(
    choices: Choices, *, many: bool = False, blank: str | None = "None", **arguments: Any
) -> forms.Field:
    """Checkboxes, or a menu whose empty choice is labelled `blank`."""
    labels = choices if isinstance(choices, Mapping) else {value: value for value in choices}
    pairs = [(str(value), str(label)) for value, label in labels.items()]
    arguments = {"required": False, **arguments}
    if many:
        widget = forms.CheckboxSelectMultiple
        return forms.MultipleChoiceField(choices=pairs, widget=widget, **arguments)
    return forms.ChoiceField(choices=[("", blank), *pairs] if blank else pairs, **arguments)


def form_field(option: Option, choices: Choices | None = None, **arguments: Any) -> forms.Field:
    """`choices` replace the option's own. `arguments` go to the Django field or `choice_field`."""
    arguments = {
        "label": option.title,
        "help_text": for_page(option.description),
        "initial": option.default,
        "required": option.is_required,
        **arguments,
    }
    if choices is None and (own := option.input.choices or option.choices):
        choices = own() if callable(own) else own
    if choices is not None:
        blank = f"Default ({option.default})" if option.default else "Default"
        arguments = {"blank": None if option.is_required else blank, **arguments}
        return choice_field(choices, many=option.many, **arguments)
    if option.shape == "file":
        return (FilesField if option.many else forms.FileField)(**arguments)
    if option.many:
        return (CommaListField if option.input.items == "commas" else LinesField)(**arguments)
    return FIELDS.get(option.shape, forms.CharField)(**arguments)


class OptionsForm(forms.Form, Generic[Model]):
    """A field for each option, after any that a subclass declares.

    Once it is valid, `options` has what was entered. An empty field leaves its option unset.
    """

    options: Model

    def __init__(
        self, model: type[Model], *posted: Any, omit: Collection[str] = (), **arguments: Any
    ) -> None:
        super().__init__(*posted, **{"label_suffix": "", **arguments})
        self.model = model
        for option in model.describe():
            if option.input.only != "command" and option.name not in omit:
                self.fields[option.name] = form_field(option)

    def clean(self) -> None:
        if not self.errors:
            try:
                self.options = self.model.parse(self.entered())
            except UserError as error:
                self.add_user_error(error)

    def entered(self) -> dict[str, Any]:
        values = {}
        for option in self.model.describe():
            value = self.cleaned_data.get(option.name)
            if option.shape == "file" and value:
                value = [file.name for file in value] if option.many else value.name
            # An empty list is an answer only where it replaces a default.
            if value not in (None, "") and (value != [] or option.default):
                values[option.name] = option.from_text(value)
        return values

    def add_user_error(self, error: UserError) -> None:
        """Shows it beside its option's field if it has one, and otherwise above the form."""
        labels = self.model.labels()
        if isinstance(error, OptionError) and error.name in self.fields:
            problem = for_page(error.problem, labels)
            self.add_error(error.name, problem[0].upper() + problem[1:])
        else:
            self.add_error(None, for_page(error, labels))
