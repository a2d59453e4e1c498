from collections import defaultdict
from typing import Any

import django.db.models.deletion
from django.db import migrations, models

from crowd.participants.ids import IMPORTED, KeyField, id_key


def fill_keys(apps: Any, schema_editor: Any) -> None:
    """Records whose ids differ only in spelling are numbered, so that each stays and opens."""
    alias = schema_editor.connection.alias
    people = apps.get_model("crowd", "Person").objects.using(alias)
    everyone = list(people.only("study", "recruiter_id", "submission_id").order_by("pk"))
    groups = defaultdict(list)
    for person in everyone:
        person.id_key = id_key(person.recruiter_id) or None
        person.submission_key = id_key(person.submission_id) or None
        person.twin = 0
        if person.id_key:
            groups[person.study_id, person.id_key].append(person)
    for group in groups.values():
        if len(group) > 1:
            for number, person in enumerate(group, 1):
                person.twin = number
    people.bulk_update(everyone, ["id_key", "submission_key", "twin"], batch_size=200)

    # Someone who was imported and also arrived may hold two of a face's places. A job applies the
    # labelling rules, which a migration must not call.
    jobs = apps.get_model("foundation", "Job").objects.using(alias)
    for study in {study for study, key in groups if (study, IMPORTED + key) in groups}:
        jobs.create(kind="one-place-per-person", key=str(study), arguments={"study_id": study})


class Migration(migrations.Migration):
    dependencies = [("crowd", "0001_initial"), ("foundation", "0001_initial")]

    operations = [
        migrations.RemoveConstraint("person", "one_person_a_recruiter_id"),
        migrations.RemoveConstraint("person", "one_person_a_recruiter_hash"),
        migrations.AddField("person", "id_key", KeyField("recruiter_id")),
        migrations.AddField("person", "submission_key", KeyField("submission_id")),
        migrations.AddField(
            "person",
            "twin",
            models.PositiveIntegerField(default=0, help_text="Numbers 0.1.0's spellings of an id."),
        ),
        migrations.AddField(
            "person",
            "unverified_submissions",
            models.JSONField(default=list, help_text="Anyone may have typed these."),
        ),
        migrations.AddField(
            "person",
            "visit",
            models.CharField(blank=True, help_text="The last to have the pages.", max_length=16),
        ),
        migrations.AddField("person", "visit_since", models.DateTimeField(null=True)),
        migrations.RunPython(fill_keys, migrations.RunPython.noop),
        migrations.AddIndex(
            "person",
            models.Index(fields=["study", "submission_key"], name="people_by_submission_key"),
        ),
        migrations.AddIndex(
            "person",
            models.Index(
                condition=~models.Q(recruiter_hash=""),
                fields=["study", "recruiter_hash"],
                name="people_by_recruiter_hash",
            ),
        ),
        migrations.AddConstraint(
            "person",
            models.UniqueConstraint(fields=("study", "id_key", "twin"), name="one_person_per_id"),
        ),
        migrations.AddConstraint(
            "person",
            models.CheckConstraint(
                condition=models.Q(recruiter_id="") | models.Q(id_key__isnull=False),
                name="an_id_has_its_key",
            ),
        ),
        migrations.CreateModel(
            name="Browser",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="browsers",
                        to="crowd.person",
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        db_index=True, help_text="A hash of its cookie.", max_length=64
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("person", "key"), name="one_browser_once")
                ]
            },
        ),
    ]
