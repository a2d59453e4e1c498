from typing import Any

import django.db.models.deletion
from django.db import migrations, models
from django.db.models import Q
from django.utils import timezone

from crowd.migrations._explicit_fields import CHANGES
from foundation.migrations import StateOnly

PAID = ["APPROVED", "APPROVAL SENT", "PARTIALLY APPROVED"]


def open_accounts(apps: Any, schema_editor: Any) -> None:
    """Bonuses did not say what they were for. One for someone unapproved counts as task pay."""
    alias = schema_editor.connection.alias
    submissions, bonuses, paid_tasks = (
        apps.get_model("crowd", name).objects.using(alias)
        for name in ("Submission", "Bonus", "PaidTask")
    )
    submissions.filter(status__in=["RETURNED", "TIMED-OUT", "REJECTED"]).update(was_given_up=True)
    submissions.filter(status="APPROVAL SENT").update(approval_asked_at=timezone.now())
    bonuses.exclude(submission__status__in=PAID).update(for_task=True)
    # A sync gives each submission its participant's hash, which joins those without a person.
    apps.get_model("crowd", "Recruitment").objects.using(alias).update(sync_due_at=timezone.now())
    made_good = Q(
        bonuses__for_task=True,
        bonuses__committed=True,
        bonuses__cents__gte=models.F("recruitment__reward"),
    )
    paid = submissions.filter(Q(status__in=PAID) | made_good)
    keys = {
        (study, f"person-{person}" if person else f"submission-{pk}")
        for study, person, pk in paid.values_list("recruitment__study", "person", "pk")
    }
    paid_tasks.bulk_create(paid_tasks.model(study_id=study, account=key) for study, key in keys)


class Migration(migrations.Migration):
    dependencies = [
        ("crowd", "0002_one_record_per_id"),
    ]

    operations = [
        migrations.AddField(
            model_name="bonus",
            name="for_task",
            field=models.BooleanField(
                default=False, help_text="In place of the reward; else extra."
            ),
        ),
        migrations.AddField(
            model_name="bonusbatch",
            name="dismissed",
            field=models.BooleanField(default=False, help_text="It is meant to stay unpaid."),
        ),
        migrations.AddField(
            model_name="submission",
            name="approval_asked_at",
            field=models.DateTimeField(help_text="Until Prolific shows an outcome.", null=True),
        ),
        migrations.AddField(
            model_name="submission",
            name="approval_asked_by",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="submission",
            name="bonuses_read_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="submission",
            name="participant_hash",
            field=models.CharField(
                blank=True,
                db_index=True,
                help_text="Keyed, and of this study alone.",
                max_length=64,
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="site_bonuses",
            field=models.PositiveIntegerField(default=0, help_text="Paid on Prolific, in cents."),
        ),
        migrations.AddField(
            model_name="submission",
            name="site_task_pay",
            field=models.PositiveIntegerField(default=0, help_text="Of those, for the task."),
        ),
        migrations.AddField(
            model_name="submission",
            name="was_given_up",
            field=models.BooleanField(default=False, help_text="Or rejected, at any sync."),
        ),
        migrations.CreateModel(
            name="ProlificLock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("expires_at", models.DateTimeField()),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="crowd.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PaidTask",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("account", models.CharField(help_text="Its key.", max_length=64)),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="crowd.study",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("study", "account"), name="one_payment_a_task")
                ],
            },
        ),
        migrations.RunPython(open_accounts, migrations.RunPython.noop),
        StateOnly(state_operations=CHANGES),
    ]
