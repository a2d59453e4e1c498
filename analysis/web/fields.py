"""The form field for each shape of setting."""

from collections.abc import Iterable
from typing import Any

from django import forms

from analysis.parameters import Parameter, join_list, split_list

LIST_LENGTH = 50_000
Choices = list[tuple[str, str]]


class ListField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=LIST_LENGTH, **options)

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

    def __init__(self, **options: Any) -> None:
        super().__init__([forms.FloatField(), forms.FloatField()], **options)

    def compress(self, ends: list[Any]) -> list[float] | None:
        if None in ends:
            raise forms.ValidationError("Give both ends, or neither.")
        return ends or None


def picker(choices: Choices, *, many: bool, blank: str = "None", **options: Any) -> forms.Field:
    if many:
        return forms.MultipleChoiceField(
            choices=choices, widget=forms.CheckboxSelectMultiple, required=False, **options
        )
    return forms.ChoiceField(choices=[("", blank), *choices], required=False, **options)


def as_choices(names: Iterable[Any]) -> Choices:
    return [(name, name) for name in dict.fromkeys(map(str, names))]


def for_setting(one: Parameter, value: Any, columns: list[str]) -> forms.Field:
    """For every shape but a table."""
    shared: dict[str, Any] = {"label": one.title, "help_text": one.description, "initial": value}
    if one.shape == "choice":
        blank = "Automatic" if one.default is None else f"Default ({one.default})"
        return picker(as_choices(one.choices), many=one.many, blank=blank, **shared)
    if one.shape == "column" and columns:
        # What is chosen comes first, since its order may matter.
        held = value if one.many else [value]
        return picker(as_choices([*filter(None, held or []), *columns]), many=one.many, **shared)
    if one.many:
        shared["help_text"] += " Put commas between them."
        return ListField(required=False, **shared)
    plain: dict[str, type[forms.Field]] = {
        "flag": forms.BooleanField,
        "integer": forms.IntegerField,
        "number": forms.FloatField,
        "range": RangeField,
    }
    return plain.get(one.shape, forms.CharField)(required=False, **shared)
