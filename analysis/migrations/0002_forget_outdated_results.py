"""Forget the packs, which hold clock times, and the results that may hold hidden work.

Each is computed afresh when it is next opened.
"""

from typing import Any

from django.db import migrations
from django.db.models import F, Q

from analysis.migrations._explicit_fields import CHANGES
from foundation.migrations import StateOnly


def forget(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    runs, people, images, collections, jobs = (
        apps.get_model(name).objects.using(database)
        for name in (
            *("analysis.Run", "crowd.Person"),
            *("corpus.Image", "corpus.Collection", "foundation.Job"),
        )
    )
    hidden = images.exclude(visibility="visible").values("collection")
    with_hidden = collections.filter(Q(pk__in=hidden) | Q(discarded_count__gt=0))
    reasons = [
        Q(kind="pack"),
        Q(studies_read__people__exclusion_events__at__gt=F("computed_at")),
        Q(studies_read__in=people.exclude(returned="").values("study")),
        Q(collection__in=with_hidden),
        Q(studies_read__pool__collection__in=with_hidden),
    ]
    kept = runs.exclude(edition=0).values_list("pk", flat=True)
    for run_id in {pk for reason in reasons for pk in kept.filter(reason)}:
        runs.filter(pk=run_id).update(
            asked=F("asked") + 1,
            edition=F("edition") + 1,
            progress={},
            kept_edition=None,
            version="",
            computed_at=None,
            outcome_json="{}",
        )
        jobs.get_or_create(
            kind="sweep-results", key=str(run_id), defaults={"arguments": {"run_id": run_id}}
        )


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0001_initial"),
        ("annotation", "0001_initial"),
        ("experiments", "0003_hide_left_out_copies"),
    ]

    operations = [
        migrations.RunPython(forget, migrations.RunPython.noop),
        StateOnly(state_operations=CHANGES),
    ]
