"""Records of one study that have the same id.

A person has one record for arriving, and may have another for labels that were imported. Release
0.1.0 also made a record for each spelling of an id. Those are kept apart, since they may be two
people's, and the researcher is shown them.
"""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q, QuerySet
from django.utils.crypto import salted_hmac

from crowd.models import Person, Study, pseudonym
from crowd.participants.ids import IMPORTED, both_keys, id_key


def find_by_id(study: Study, recruiter_id: str) -> QuerySet[Person]:
    return study.people.filter(id_key__in=both_keys(recruiter_id)).order_by("pk")


def find_counterparts(person: Person) -> QuerySet[Person]:
    """The imported records of someone who arrived, or the reverse."""
    return find_by_id(person.study, person.recruiter_id).exclude(id_key=person.id_key or "")


def hash_id(study: Study, recruiter_id: str) -> str:
    """All that remains of an id after an erasure."""
    return _keyed_hash(study, id_key(recruiter_id))


def hash_spellings(study: Study, recruiter_id: str) -> set[str]:
    """Release 0.1.0 hashed an id as it was typed, so its likely spellings are tried too."""
    typed = recruiter_id.removeprefix(IMPORTED)
    spellings = {typed, id_key(typed), typed.lower(), typed.upper(), typed.title()}
    spellings.add(typed.capitalize())
    return {
        _keyed_hash(study, start + spelling) for spelling in spellings for start in ("", IMPORTED)
    }


def find_erased_ids(study: Study, recruiter_ids: Iterable[str]) -> set[str]:
    """The ids, among these, whose record was erased."""
    hashes = set(study.people.exclude(recruiter_hash="").values_list("recruiter_hash", flat=True))
    return {typed for typed in recruiter_ids if hashes and hashes & hash_spellings(study, typed)}


def find_ids_barred_from_import(study: Study, recruiter_ids: set[str]) -> set[str]:
    """The erased ids, except where an imported record survived a withdrawal under a typed id."""
    gone, people = find_erased_ids(study, recruiter_ids), study.people
    return {typed for typed in gone if not people.filter(id_key=both_keys(typed)[1]).exists()}


def find_unerased_records(erased_person: Person) -> list[Person]:
    """The records for other spellings of the id, and any imported one that a withdrawal left."""
    study, gone = erased_person.study, erased_person.recruiter_hash
    others = study.people.filter(Q(twin__gt=0) | Q(id_key__startswith=IMPORTED, excluded=True))
    return [
        person
        for person in others.order_by("pk")
        if hash_id(study, both_keys(person.recruiter_id)[0]) == gone
    ]


def list_duplicate_names(
    study: Study, people: Iterable[Person] | None = None
) -> dict[int, list[str]]:
    """By person id, the pseudonyms of the others with their id. For everyone, unless given."""
    named = study.people.exclude(number=None).exclude(id_key=None).order_by("number")
    if people is not None:
        keys = [key for person in people for key in both_keys(person.recruiter_id)]
        named = named.filter(id_key__in=keys)
    groups = defaultdict(list)
    for pk, number, key in named.values_list("pk", "number", "id_key"):
        groups[str(key).removeprefix(IMPORTED)].append((pk, pseudonym(number or 0)))
    return {
        pk: [name for other, name in group if other != pk]
        for group in groups.values()
        if len(group) > 1
        for pk, _ in group
    }


def _keyed_hash(study: Study, text: str) -> str:
    return salted_hmac(f"withdrawal:{study.token}", text, algorithm="sha256").hexdigest()
