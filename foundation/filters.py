"""Filters that every template has."""

from django import template

from foundation import access

register = template.Library()
register.filter("can_edit", access.can_edit)


@register.filter
def in_words(name: str) -> str:
    """Such as "Face labelling" for `face-labelling`."""
    return name.replace("-", " ").capitalize()
