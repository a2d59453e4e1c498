"""Checks that a study must pass before it admits members of the public."""

import re

from crowd import recruiters
from crowd.models import Study
from foundation.errors import UserError

MIN_CONSENT_WORDS = 15
"""Nothing shorter can say what is asked, what is stored, and that it is voluntary."""
PLACEHOLDER = re.compile(
    r"\[[^\[\]]*[^\W\d][^\[\]]*\](?!\()"  # [name of the board], but not [1] or a link's text
    r"|<(?!https?:)[^\W\d][^<>@]*>|\{\{.*?\}\}|_{4,}"
    r"|\b(?:TODO|TBD|TBC|FIXME|X{3,})\b|(?i:\b(?:lorem ipsum|placeholder)\b)"
)
CONTACT_DETAILS = re.compile(r"\S@\S+\.\w|https?://\S|www\.\S|(?:\d[ ().-]{0,2}){9}")


def find_problems(study: Study) -> list[str]:
    """One sentence per problem. An open link and personal links have no requirements."""
    recruiter, consent = recruiters.get_recruiter(study), study.document.consent
    if not recruiter.is_a_site:
        return []
    found = [
        f"The consent {part} still contains a placeholder, “{match[0]}”. Replace it with your own "
        "text."
        for part, text in [
            ("text", consent.text),
            ("warning", consent.content_warning),
            ("contact", consent.contact),
        ]
        if (match := PLACEHOLDER.search(text))
    ]
    if _count_words(consent.text) < MIN_CONSENT_WORDS:
        found.append(
            "The consent text is too short to be more than a placeholder. Say what people will "
            "do, what is stored, and that they may stop."
        )
    if not CONTACT_DETAILS.search(consent.contact):
        found.append(
            f"There is no ethics contact. In {study.document.mention('consent.contact')}, give an "
            "email address, a URL or a phone number for questions and complaints."
        )
    return found + recruiter.problems(study)


def find_obstacles(study: Study) -> list[str]:
    """Everything that prevents a draft from opening."""
    if study.frozen_at:
        return []
    try:
        study.design.check(study, opening=True)
    except UserError as error:
        return [str(error), *find_problems(study)]
    return find_problems(study)


def find_warnings(study: Study) -> list[str]:
    """Text that looks unfinished, but does not prevent opening."""
    document = study.document
    texts = {
        "title": document.title,
        "instructions": document.instructions.text,
        "debrief": document.completion.debrief,
    }
    if not recruiters.get_recruiter(study).is_a_site:  # For a site, consent is among the obstacles.
        texts["consent text"] = document.consent.text
    return [
        f"“{found[0]}”, in the {part}, looks like a placeholder."
        for part, text in texts.items()
        if (found := PLACEHOLDER.search(text))
    ]


def _count_words(text: str) -> int:
    """Some scripts put no spaces between words."""
    return max(len(text.split()), len(text) // 6)
