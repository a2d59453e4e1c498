"""The headings of the Standard Occupational Classification, as the BLS tables print them."""

import re

from analysis.datasets.labour.matcher import name_key

MAJOR_GROUPS = {
    "Management, professional, and related": "Management",
    "Service": "Service",
    "Sales and office": "Sales",
    "Natural resources, construction, and maintenance": "Resources",
    "Production, transportation, and material moving": "Production",
}
MINOR_GROUPS = [
    "Management, business, and financial operations",
    "Management",
    "Business and financial operations",
    "Professional and related",
    "Computer and mathematical",
    "Architecture and engineering",
    "Life, physical, and social science",
    "Community and social service",
    "Legal",
    "Education, training, and library",
    "Educational instruction and library",
    "Arts, design, entertainment, sports, and media",
    "Healthcare practitioners and technical",
    "Healthcare support",
    "Protective service",
    "Food preparation and serving related",
    "Building and grounds cleaning and maintenance",
    "Personal care and service",
    "Sales and related",
    "Office and administrative support",
    "Farming, fishing, and forestry",
    "Construction and extraction",
    "Installation, maintenance, and repair",
    "Production",
    "Transportation and material moving",
]
ALL = "All occupations"

_HEADINGS = {name_key(f"{title} occupations") for title in [*MAJOR_GROUPS, *MINOR_GROUPS]}
_BY_HEADING = {name_key(f"{title} occupations"): group for title, group in MAJOR_GROUPS.items()}
_BY_FIRST_WORD = {"natural": "Resources"} | {name_key(name): name for name in MAJOR_GROUPS.values()}


def is_heading(title: str) -> bool:
    return name_key(title) in _HEADINGS


def is_total(title: str) -> bool:
    return bool(re.match(r"(grand )?total\b|all( occupations)?$", title, re.IGNORECASE))


def find_major_group(title: str) -> str:
    """The group's short name if the title is a major heading in full, or else ""."""
    return _BY_HEADING.get(name_key(title), "")


def find_group(title: str) -> str:
    """The short name of one of the five groups. A user's own group keeps its name."""
    if is_total(title):
        return ""
    words = re.findall(r"\w+", title)
    if words and (find_major_group(title) or not is_heading(title)):
        return _BY_FIRST_WORD.get(name_key(words[0]), title)
    return title
