"""Count a study's people by status."""

from collections import Counter
from collections.abc import Iterable

from django.db.models import Count, Q

from crowd.models import Person, Study

_IMPORTED = Q(arrived_at=None, withdrawn=False)
_COUNTED = Q(excluded=False, returned="") & ~_IMPORTED
_COUNTS = {
    "arrived": Count("pk", filter=~_IMPORTED),
    "consented": Count("number", filter=~_IMPORTED),
    "imported": Count("pk", filter=_IMPORTED),
    "finished": Count("finished_at", filter=_COUNTED & Q(attention=Person.Attention.PASSED)),
    "failed": Count("pk", filter=_COUNTED & Q(attention=Person.Attention.FAILED)),
    "exclusions": Count("pk", filter=Q(excluded=True)),
    "returns": Count("pk", filter=Q(excluded=False) & ~Q(returned="")),
    "withdrew": Count("pk", filter=Q(withdrawn=True)),
    "simulations": Count("pk", filter=Q(simulated=True)),
}


def count_by_study(studies: Iterable[Study]) -> dict[int, Counter[str]]:
    """By study id, in one query."""
    counts: dict[int, Counter[str]] = {study.pk: Counter() for study in studies}
    for row in Person.objects.filter(study__in=list(counts)).values("study").annotate(**_COUNTS):
        counts[row["study"]].update({key: row[key] for key in _COUNTS})  # type: ignore[literal-required]
    return counts
