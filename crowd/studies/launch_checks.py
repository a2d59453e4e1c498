"""What must be in place before a study takes in members of the public."""

import re

from crowd import recruiters
from crowd.models import Study
from foundation.errors import UserError

SHORTEST_CONSENT = 15
"""Words. Nothing shorter can say what is asked, what is kept, and that it is voluntary."""
PLACEHOLDER = re.compile(
    r"\[[^\[\]]*[^\W\d][^\[\]]*\](?!\()"  # [name of the board], but not [1] or a link's text
    r"|<(?!https?:)[^\W\d][^<>@]*>|\{\{.*?\}\}|_{4,}"
    r"|\b(?:TODO|TBD|TBC|FIXME|X{3,})\b|(?i:\b(?:lorem ipsum|placeholder)\b)"
)
WAY_TO_REACH = re.compile(r"\S@\S+\.\w|https?://\S|www\.\S|(?:\d[ ().-]{0,2}){9}")


def problems(study: Study) -> list[str]:
    """A sentence each. None for an open link or personal links."""
    recruiter, consent = recruiters.of(study), study.document.consent
    if not recruiter.is_a_site:
        return []
    found = [
        f"The consent {part} still holds a placeholder, “{match[0]}”. Put your own words there."
        for part, text in [
            ("text", consent.text),
            ("warning", consent.content_warning),
            ("contact", consent.contact),
        ]
        if (match := PLACEHOLDER.search(text))
    ]
    if _words(consent.text) < SHORTEST_CONSENT:
        found.append(
            "The consent text is too short to be more than a placeholder. Say what people will "
            "do, what is stored, and that they may stop."
        )
    if not WAY_TO_REACH.search(consent.contact):
        found.append(
            f"There is no ethics contact. In {study.document.mention('consent.contact')}, give an "
            "email address, a URL or a phone number for questions and complaints."
        )
    return found + recruiter.problems(study)


def obstacles(study: Study) -> list[str]:
    """Whatever keeps a draft from opening."""
    if study.frozen_at:
        return []
    try:
        study.design.check(study, opening=True)
    except UserError as error:
        return [str(error), *problems(study)]
    return problems(study)


def cautions(study: Study) -> list[str]:
    """Wording that looks unfinished, but need not keep a study shut."""
    document = study.document
    texts = {
        "title": document.title,
        "instructions": document.instructions.text,
        "debrief": document.completion.debrief,
    }
    if not recruiters.of(study).is_a_site:  # For a site, consent is among the obstacles.
        texts["consent text"] = document.consent.text
    return [
        f"“{found[0]}”, in the {part}, looks like a placeholder."
        for part, text in texts.items()
        if (found := PLACEHOLDER.search(text))
    ]


def _words(text: str) -> int:
    """Some scripts put no spaces between words."""
    return max(len(text.split()), len(text) // 6)
