"""Filters that every template has."""

from django import template

from foundation.accounts import access, spending

register = template.Library()
register.filter("can_edit", access.can_edit)


@register.filter
def spending_refusal(user: access.User) -> str:
    return spending.denial_reason(user.get_username())


@register.filter
def is_first_owner(user: access.User) -> bool:
    return user == spending.first_owner()


@register.filter
def in_words(name: str) -> str:
    """Such as "Face labelling" for `face-labelling`."""
    return name.replace("-", " ").capitalize()
