from django.db import migrations, models

from foundation.migrations import StateOnly
from foundation.migrations._explicit_fields import CHANGES


class Migration(migrations.Migration):
    dependencies = [
        ("foundation", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="researcher",
            name="may_spend",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Granted by the first owner, who needs none.",
            ),
        ),
        StateOnly(state_operations=CHANGES),
    ]
