"""Secret links, one per person, for a lab's own coders and participants."""

import re
from collections.abc import Iterable

from django.http import HttpRequest

from crowd.models import PSEUDONYM, PersonalLink, Study
from crowd.participants import withdrawal
from crowd.participants.ids import IMPORTED, id_key
from crowd.recruiters.links import KEY_PARAMETER
from crowd.studies import lists
from crowd.studies.lifecycle import log_event
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.options.messages import by_audience
from foundation.tables.spec import Column, Table
from foundation.web import links
from foundation.wording import count

MAX_LINKS_PER_REQUEST = 1000
MAX_NAME_LENGTH = 100
NOT_OPENED = "unopened"


def issue_links(study: Study, names: Iterable[str], *, by: str) -> list[PersonalLink]:
    """Returns the new links. A name that has one, in any spelling, keeps it."""
    if study.document.recruiting.recruiter != "links":
        raise UserError(
            f"'{study.name}' does not use personal links. "
            + by_audience(
                command='Its document needs recruiter = "links" under [recruiting].',
                page="Choose them as its recruiter.",
            )
            + (" It has been opened, so clone it and edit the clone." if study.frozen_at else "")
        )
    wanted = _clean_names(names)
    with writing():
        known = set(map(id_key, study.personal_links.values_list("name", flat=True)))
        new = [name for name in wanted if id_key(name) not in known]
        for name in new:
            if withdrawal.find_withdrawn(study, name):
                raise UserError(f"{name} has withdrawn from this study, and cannot start again.")
        created = PersonalLink.objects.bulk_create(
            PersonalLink(study=study, name=name) for name in new
        )
        if created:
            log_event(study, by, "issued", count(len(created), "personal link"))
    return created


def links_table(study: Study, request: HttpRequest | None = None) -> Table:
    start = f"{links.absolute_url(study.arrival_path, request)}?{KEY_PARAMETER}="
    issued = list(study.personal_links.all())
    invited = list(study.people.exclude(id_key=None).order_by("-pk")) if issued else []
    by_key = {person.id_key: person for person in invited}
    statuses = study.design.statuses(invited)
    rows = []
    for link in issued:
        person = by_key.get(id_key(link.name))
        standing = [person.pseudonym, statuses[person.pk]] if person else ["", NOT_OPENED]
        rows.append([link.name, start + link.key, *standing])
    columns = {
        "name": Column("Who the link is for. It becomes their recruiter id."),
        "link": Column("Their personal link."),
        study.design.person_noun: Column("Their number, once they have consented."),
        "status": Column(f"As in the table of people, or {NOT_OPENED}."),
    }
    return Table(columns, rows)


def _clean_names(names: Iterable[str]) -> list[str]:
    spellings: dict[str, str] = {}
    for name in lists.clean_entries(names):
        spellings.setdefault(id_key(name), name)
    distinct = list(spellings.values())
    for name in distinct:
        if len(name) > MAX_NAME_LENGTH or re.search(r"[\x00-\x1f]", name):
            raise UserError(f"A name is plain text of at most {MAX_NAME_LENGTH} characters.")
        if id_key(name).startswith(IMPORTED):
            raise UserError(f"'{name}' looks like an imported coder. Leave out '{IMPORTED}'.")
        if PSEUDONYM.fullmatch(name):
            raise UserError(f"'{name}' looks like a person's number. Use another name.")
    if not 0 < len(distinct) <= MAX_LINKS_PER_REQUEST:
        raise UserError(f"Give from 1 to {MAX_LINKS_PER_REQUEST:,} names, one for each person.")
    return distinct
