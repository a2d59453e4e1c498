"""Compare a table's answers with each other, and with those that were imported before."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime

from annotation.importing.cells import Verdict
from annotation.importing.parser import Answer
from annotation.models import Label
from crowd.participants.ids import IMPORTED
from foundation.batches import batched

FACES_PER_BATCH = 200
LONG_AGO = datetime.min.replace(tzinfo=UTC)


@dataclass
class Change:
    """What must be stored for one coder's label of one face."""

    stored: Label | None
    revisions: list[Answer]
    """To add, oldest first."""
    latest: Answer
    rejected: bool


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    known: int = 0
    superseded: int = 0
    problems: list[str] = field(default_factory=list)


def batch_by_face(answers: list[Answer]) -> list[list[Answer]]:
    """In batches that each hold every answer to their faces."""
    of_item = defaultdict(list)
    for answer in answers:
        of_item[answer.item].append(answer)
    return [
        [answer for item in items for answer in of_item[item]]
        for items in batched(sorted(of_item), FACES_PER_BATCH)
    ]


def request_id(answer: Answer) -> str:
    """The same for the same answer in any file, so that it is never stored twice."""
    content = json.dumps([answer.answers, answer.at and answer.at.isoformat()])
    return hashlib.sha256(content.encode()).hexdigest()[:32]


def plan(*batches: list[Answer]) -> Plan:
    planned = Plan()
    for batch in batches:
        _plan_batch(batch, planned)
    return planned


def _plan_batch(answers: list[Answer], planned: Plan) -> None:
    labels = Label.objects.filter(item__in={a.item for a in answers}, imported__isnull=False)
    labels = labels.select_related("imported", "coder__person").prefetch_related("revisions")
    stored = {(label.coder.person.recruiter_id, label.item_id): label for label in labels}
    groups = defaultdict(list)
    for answer in answers:
        groups[IMPORTED + answer.coder, answer.item].append(answer)
    for key, own in groups.items():
        distinct = _distinct(own, planned)
        if (label := stored.get(key)) is None:
            planned.changes.append(Change(None, distinct, distinct[-1], _is_rejected(distinct[-1])))
        else:
            _add_to(label, distinct, planned)


def _is_rejected(answer: Answer) -> bool:
    return answer.verdict == Verdict.REJECTED


def _rank(answer: Answer) -> tuple[bool, datetime]:
    """A later answer replaces an earlier one, but a rejected one never replaces a good one."""
    return not _is_rejected(answer), answer.at or LONG_AGO


def _is_unordered(one: tuple[bool, datetime], other: tuple[bool, datetime]) -> bool:
    return one[0] == other[0] and (one[1] == other[1] or LONG_AGO in (one[1], other[1]))


def _distinct(own: list[Answer], planned: Plan) -> list[Answer]:
    """Without repeats, and with the answer that counts last."""
    seen: dict[str, Answer] = {}
    for answer in own:
        first = seen.setdefault(key := request_id(answer), answer)
        if first is answer:
            continue
        planned.known += 1
        if first.verdict == Verdict.UNDECIDED:
            seen[key] = answer
        elif answer.verdict not in (first.verdict, Verdict.UNDECIDED):
            planned.problems.append(
                f"{answer.where}: it repeats {first.where}, and only one of the two is rejected."
            )
    *earlier, last = ranked = sorted(seen.values(), key=_rank)
    for other in earlier:
        if other.answers != last.answers and _is_unordered(_rank(other), _rank(last)):
            planned.problems.append(_conflict(last, f"in {other.where}"))
    return ranked


def _add_to(label: Label, distinct: list[Answer], planned: Plan) -> None:
    numbers = {revision.request: revision.number for revision in label.revisions.all()}
    rejected, latest, added = label.imported.rejected, None, []
    for answer in distinct:
        if (number := numbers.get(request_id(answer))) is None:
            continue
        decided = answer.verdict != Verdict.UNDECIDED
        if number == label.revision and decided and _is_rejected(answer) != rejected:
            rejected, latest = not rejected, answer
        else:
            planned.known += 1
    standing = (not rejected, (label.imported.timed and label.answered_at) or LONG_AGO)
    for answer in distinct:
        if request_id(answer) in numbers:
            continue
        if _is_unordered(_rank(answer), standing):
            if answer.answers == label.answers:
                planned.known += 1
            else:
                planned.problems.append(_conflict(answer, "in an earlier import"))
        elif _rank(answer) > standing:
            added.append(answer)
            rejected, latest = _is_rejected(answer), answer
        else:
            planned.superseded += 1
    if latest:
        planned.changes.append(Change(label, added, latest, rejected))


def _conflict(answer: Answer, elsewhere: str) -> str:
    return (
        f"{answer.where}: this coder gave this face another answer {elsewhere}, and no time says "
        "which is later. Keep one; or if they are two people, give them two ids."
    )
