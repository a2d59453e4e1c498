from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("experiments", "0001_initial"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="response",
            options={"ordering": ["position", "revision"]},
        ),
        migrations.RemoveConstraint(
            model_name="response",
            name="one_response_a_step",
        ),
        migrations.AddField(
            model_name="response",
            name="revision",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="response",
            name="superseded",
            field=models.BooleanField(default=False, help_text="Its image was changed afterwards."),
        ),
        migrations.AddField(
            model_name="upload",
            name="changed",
            field=models.BooleanField(
                default=False, help_text="Given after its step was answered."
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="original_sha256",
            field=models.CharField(
                blank=True,
                db_index=True,
                help_text="Of the file as it came, if known.",
                max_length=64,
            ),
        ),
        migrations.AlterField(
            model_name="upload",
            name="sha256",
            field=models.CharField(db_index=True, help_text="Of the stored JPEG.", max_length=64),
        ),
        migrations.AddConstraint(
            model_name="response",
            constraint=models.UniqueConstraint(
                fields=("participant", "position", "revision"), name="one_response_a_revision"
            ),
        ),
        migrations.AddConstraint(
            model_name="response",
            constraint=models.UniqueConstraint(
                condition=models.Q(("superseded", False)),
                fields=("participant", "position"),
                name="one_standing_response_a_step",
            ),
        ),
    ]
