"""Close the faces that N passing coders called non-binary.

Every face that was given up as unresolved is one of them: its 3N answers held fewer than N labels
and at most N/2 of "not a face". A face that was resolved stays so.
"""

from collections import Counter
from typing import Any

from django.db import migrations
from django.db.models import Count, F

from annotation.migrations._explicit_fields import CHANGES
from foundation.migrations import StateOnly

NEW_STATUS = {
    "counted": "outvoted",
    "unresolved": "outvoted",
    "pending": "surplus",
    "held": "expired",
}


def close_faces(apps: Any, schema_editor: Any) -> None:
    items, labels, slots, tallies = (
        apps.get_model("annotation", name).objects.using(schema_editor.connection.alias)
        for name in ("Item", "Label", "Slot", "Tally")
    )
    closing = (
        labels.filter(status="non_binary", item__state__in=["open", "withheld", "unresolved"])
        .values_list("item", "item__pool", "item__state")
        .annotate(said=Count("pk"))
        .filter(said__gte=F("item__pool__places"))
    )
    changes: Counter[tuple[int, str]] = Counter()
    for item, pool, state, _ in list(closing):
        items.filter(pk=item).update(state="non_binary")
        slots.filter(item=item).update(free=False)
        changes.update([(pool, "face:non_binary"), (pool, "changes")])
        changes[pool, f"face:{state}"] -= 1
        for old, new in NEW_STATUS.items():
            place = {} if new == "outvoted" else {"slot": None}
            moved = labels.filter(item=item, status=old).update(status=new, **place)
            if old != "held":
                changes[pool, f"label:{old}"] -= moved
                changes[pool, f"label:{new}"] += moved
    for (pool, key), change in changes.items():
        tally, _ = tallies.get_or_create(pool_id=pool, key=key, lane=0, defaults={"count": 0})
        tallies.filter(pk=tally.pk).update(count=F("count") + change)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0001_initial")]

    operations = [
        migrations.RunPython(close_faces, migrations.RunPython.noop),
        StateOnly(state_operations=CHANGES),
    ]
