from django.db import models


class PaidTask(models.Model):
    """An account whose task is paid in full, or is being. A second payment cannot add its row."""

    study = models.ForeignKey("crowd.Study", models.CASCADE, related_name="+", db_index=False)
    account = models.CharField(max_length=64, help_text="Its key.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "account"], name="one_payment_a_task")
        ]
