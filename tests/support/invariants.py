"""What must be true of a labelling study at any moment, worked out from its rows alone.

Nothing here comes from `annotation.assignment.rules`, so a mistake there cannot vouch for itself.
"""

from collections import Counter

from annotation.models import Bar, Item, Label, Slot, Tally
from annotation.scheme import scheme_of

PLACED = {"held", "pending", "counted", "outvoted"}
HIDDEN = {"visible": "open", "withheld": "withheld"}


def assert_rules_hold(study):
    scheme = scheme_of(study)
    items = Item.objects.filter(pool=study.pk).select_related("face__image")
    labels = Label.objects.filter(item__pool=study.pk)
    labels = labels.select_related("coder__person", "item__face__image", "imported")
    labels = list(labels.prefetch_related("revisions"))
    slots = list(Slot.objects.filter(pool=study.pk))
    bars = set(Bar.objects.values_list("person", "face"))
    for label in labels:
        _check_label(label, scheme, (label.coder_id, label.item.face_id) in bars)
    for item in items:
        own = [label for label in labels if label.item_id == item.pk]
        _check_face(item, own, scheme.labels_per_face)
        _check_slots(item, own, [s for s in slots if s.item_id == item.pk], scheme.labels_per_face)

    recount = Counter(f"face:{item.state}" for item in items)
    recount.update(f"label:{label.status}" for label in labels if label.revision)
    assert {key: n for key, n in Tally.of(study.pk).items() if n and key != "changes"} == recount


def _visibility(face):
    out = face.discarded or face.image.visibility == "left_out"
    return "removed" if out else face.image.visibility


def _check_label(label, scheme, barred):
    revisions = sorted(label.revisions.all(), key=lambda revision: revision.number)
    assert [revision.number for revision in revisions] == list(range(1, label.revision + 1))
    assert label.answers == (revisions[-1].answers if revisions else None)
    assert label.milliseconds == (revisions[-1].milliseconds if revisions else None)
    assert label.status in _statuses_allowed(label, scheme, barred)
    if label.status != "removed":
        assert (label.slot_id is not None) == (label.status in PLACED)


def _statuses_allowed(label, scheme, barred):
    person = label.coder.person
    voided = {
        "barred": barred,
        "excluded": person.excluded or (hasattr(label, "imported") and label.imported.rejected),
        "failed_check": person.attention == "failed",
        "returned": person.returned,
        "abandoned": label.coder.idle and person.attention == "pending",
    }
    reason = next((name for name, applies in voided.items() if applies), None)
    visibility = _visibility(label.item.face)
    if not label.revision:
        may_hold = label.coder.holds_until and not reason and visibility == "visible"
        return {"held", "expired"} if may_hold and label.item.state == "open" else {"expired"}
    if not label.answers:
        return {"skipped", "reported"}
    if reason:
        return {reason}
    if visibility == "removed":
        return {"removed"}
    if person.attention == "pending":
        return {"pending", "surplus"}
    if label.answers["has_face"] == "no":
        return {"no_face", "surplus"}
    if label.answers["gender"] == "non-binary" and not scheme.count_non_binary:
        return {"non_binary", "surplus"}
    return {"outvoted" if label.item.state in ("no_face", "non_binary") else "counted", "surplus"}


def _check_face(item, labels, n):
    assert len({label.coder_id for label in labels}) == len(labels)
    count = Counter(label.status for label in labels)
    good = count["counted"] + count["outvoted"]
    assert good + count["pending"] + count["held"] <= n
    visibility = _visibility(item.face)
    if visibility == "removed":
        assert item.state == "removed"
    elif 2 * count["no_face"] > n:
        assert item.state == "no_face"
    elif good == n:
        assert (item.state, count["counted"]) == ("resolved", n)
    elif count["non_binary"] >= n:
        assert item.state == "non_binary"
    else:
        assert item.state == HIDDEN[visibility]
        # No answer waits while a place is free.
        assert not count["surplus"] or good + count["pending"] + count["held"] == n


def _check_slots(item, labels, slots, n):
    assert len(slots) == n
    taken = {label.slot_id for label in labels}
    for slot in slots:
        assert slot.free == (item.state == "open" and slot.pk not in taken)
