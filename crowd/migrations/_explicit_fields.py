"""SQLite ignores these changes. facetally.0003_postgresql_columns applies them to PostgreSQL.

They are part of 0003_accounts, because SQLite checks every
foreign key in the database after each migration.
"""

import django.db.models.deletion
from django.db import models
from django.db.migrations import AlterField

import crowd.models
from foundation.db import fields

CHANGES = [
    AlterField("bonus", "cents", models.PositiveBigIntegerField()),
    AlterField(
        "bonus",
        "committed",
        models.BooleanField(default=False, help_text="Confirmed, and not shown as unpaid."),
    ),
    AlterField(
        "bonus",
        "for_task",
        models.BooleanField(default=False, help_text="Paid instead of the reward."),
    ),
    AlterField("bonus", "purpose_key", fields.TextField()),
    AlterField("bonusbatch", "amount", models.PositiveBigIntegerField(help_text="In cents.")),
    AlterField("bonusbatch", "confirmed_by", fields.TextField(blank=True)),
    AlterField(
        "bonusbatch",
        "dismissed",
        models.BooleanField(default=False, help_text="Deliberately left unpaid."),
    ),
    AlterField("bonusbatch", "error", fields.TextField(blank=True)),
    AlterField(
        "bonusbatch", "order", fields.TextField(help_text="Shared by batches confirmed together.")
    ),
    AlterField("bonusbatch", "prolific_id", fields.TextField(unique=True)),
    AlterField("bonusbatch", "purpose", fields.TextField()),
    AlterField(
        "bonusbatch",
        "total",
        models.PositiveBigIntegerField(help_text="With fees and VAT, in cents."),
    ),
    AlterField("checkanswer", "answer", fields.TextField()),
    AlterField("checkanswer", "kind", fields.TextField(default="knowledge")),
    AlterField("exclusionevent", "by", fields.TextField()),
    AlterField("exclusionevent", "reason", fields.TextField()),
    AlterField("paidtask", "account", fields.TextField(help_text="The account's key.")),
    AlterField("person", "completion_code", fields.TextField(blank=True)),
    AlterField("person", "consent_version", fields.TextField(blank=True)),
    AlterField("person", "demographics", fields.JSONField(null=True)),
    AlterField(
        "person",
        "earlier_submissions",
        fields.JSONField(default=list, help_text="Earlier submission ids."),
    ),
    AlterField(
        "person",
        "had_worked",
        models.BooleanField(default=False, help_text="They worked before withdrawing."),
    ),
    AlterField(
        "person", "last_outcome", fields.TextField(blank=True, help_text="Set by a withdrawal.")
    ),
    AlterField(
        "person",
        "next_check_at",
        models.PositiveBigIntegerField(help_text="In units of work done.", null=True),
    ),
    AlterField(
        "person", "recruiter_hash", fields.TextField(blank=True, help_text="Set by a withdrawal.")
    ),
    AlterField("person", "recruiter_id", fields.TextField(blank=True)),
    AlterField(
        "person", "submission_id", fields.TextField(blank=True, help_text="Used to pay them.")
    ),
    AlterField(
        "person",
        "twin",
        models.PositiveIntegerField(default=0, help_text="Numbers 0.1.0's duplicates of an id."),
    ),
    AlterField(
        "person",
        "unverified_submissions",
        fields.JSONField(default=list, help_text="Ids that are not proven."),
    ),
    AlterField(
        "person",
        "visit",
        fields.TextField(blank=True, help_text="The latest visit that was served pages."),
    ),
    AlterField("personallink", "name", fields.TextField()),
    AlterField(
        "prolificprofile",
        "submission_id",
        fields.TextField(blank=True, help_text="Their submission when imported."),
    ),
    AlterField("prolificprofile", "values", fields.JSONField(default=dict)),
    AlterField(
        "recruitment",
        "audience",
        fields.JSONField(default=dict, help_text="The filters, for reuse in a top-up."),
    ),
    AlterField("recruitment", "places", models.PositiveBigIntegerField()),
    AlterField("recruitment", "prolific_id", fields.TextField(unique=True)),
    AlterField("recruitment", "reward", models.PositiveBigIntegerField(help_text="In cents.")),
    AlterField("recruitment", "status", fields.TextField(help_text="In Prolific's spelling.")),
    AlterField("recruitment", "sync_error", fields.TextField(blank=True)),
    AlterField("study", "name", fields.TextField(unique=True)),
    AlterField(
        "study",
        "secret",
        models.CharField(
            default=crowd.models.new_token, help_text="Seeds completion codes.", max_length=32
        ),
    ),
    AlterField("study", "text", fields.TextField(help_text="The study file, as TOML.")),
    AlterField(
        "submission",
        "approval_asked_at",
        models.DateTimeField(help_text="Cleared when Prolific shows an outcome.", null=True),
    ),
    AlterField("submission", "approval_asked_by", fields.TextField(blank=True)),
    AlterField("submission", "code", fields.TextField(blank=True)),
    AlterField(
        "submission",
        "participant_hash",
        fields.TextField(
            blank=True, db_index=True, help_text="A keyed hash, specific to this study."
        ),
    ),
    AlterField(
        "submission",
        "person",
        models.ForeignKey(
            help_text="Null if they never entered the study.",
            null=True,
            on_delete=django.db.models.deletion.SET_NULL,
            related_name="submissions",
            to="crowd.person",
        ),
    ),
    AlterField("submission", "prolific_id", fields.TextField(unique=True)),
    AlterField(
        "submission",
        "site_bonuses",
        models.PositiveBigIntegerField(default=0, help_text="Paid on Prolific, in cents."),
    ),
    AlterField(
        "submission",
        "site_task_pay",
        models.PositiveBigIntegerField(default=0, help_text="The part paid for the task."),
    ),
    AlterField("submission", "status", fields.TextField()),
    AlterField(
        "submission",
        "was_given_up",
        models.BooleanField(default=False, help_text="Ever in an UNPAID status."),
    ),
]
