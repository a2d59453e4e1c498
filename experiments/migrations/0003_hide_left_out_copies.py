"""Hide the copies of uploads that were set aside, and look for the originals of removed ones."""

from typing import Any

from django.db import migrations
from django.db.models import Q

from experiments.migrations._explicit_fields import CHANGES
from foundation.migrations import StateOnly


def hide_copies(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    experiments, uploads, images, jobs = (
        apps.get_model(name).objects.using(database)
        for name in (
            "experiments.Experiment",
            "experiments.Upload",
            "corpus.Image",
            "foundation.Job",
        )
    )
    accepted = Q(
        left_out=False, participant__person__excluded=False, participant__person__returned=""
    ) & ~Q(participant__person__attention="failed")
    for study_id, project_id in experiments.values_list("pk", "study__project"):
        given = uploads.filter(confirmed=True, participant__person__study__project=project_id)
        set_aside = given.filter(participant__experiment=study_id).exclude(accepted)
        copies = images.filter(
            sha256__in=set_aside.values("sha256"),
            collection__project=project_id,
            visibility="visible",
        ).exclude(sha256__in=given.filter(accepted).values("sha256"))
        if copies.update(visibility="left_out"):
            jobs.create(kind="settle-left-out", key=str(study_id), arguments={"study_id": study_id})


def seek_originals(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    experiments, takedowns, jobs = (
        apps.get_model(name).objects.using(database)
        for name in ("experiments.Experiment", "corpus.Takedown", "foundation.Job")
    )
    # Without an experiment there was no upload, and every removal named the file itself.
    takedowns.exclude(project__in=experiments.values("study__project")).update(original_size="")
    for project_id in set(takedowns.exclude(original_size="").values_list("project", flat=True)):
        arguments = {"project_id": project_id, "sizes": ["any"], "by": "an upgrade"}
        jobs.create(kind="find-originals", key=str(project_id), arguments=arguments)


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0002_report_queue_and_left_out_images"),
        ("experiments", "0002_revisions_and_original_hashes"),
    ]

    operations = [
        migrations.RunPython(hide_copies, migrations.RunPython.noop),
        migrations.RunPython(seek_originals, migrations.RunPython.noop),
        StateOnly(state_operations=CHANGES),
    ]
