import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("crowd", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="KeptResults",
            fields=[
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="crowd.study",
                    ),
                ),
                ("version", models.CharField(max_length=60)),
                ("reports", models.JSONField()),
                ("computed_at", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name="KeptFigure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=80)),
                ("content", models.BinaryField()),
                (
                    "results",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="figures",
                        to="analysis.keptresults",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("results", "name"), name="one_figure_a_name")
                ],
            },
        ),
    ]
