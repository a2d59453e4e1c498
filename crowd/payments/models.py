from django.db import models

from foundation.db import fields


class PaidTask(models.Model):
    """An account whose task is paid in full, or is being. A second payment cannot add its row."""

    study = models.ForeignKey("crowd.Study", models.CASCADE, related_name="+", db_index=False)
    account = fields.TextField(help_text="The account's key.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "account"], name="one_payment_a_task")
        ]
