from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0002_forget_outdated_results"),
        ("corpus", "0002_report_queue_and_left_out_images"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="collections_read",
            field=models.ManyToManyField(related_name="runs_reading", to="corpus.collection"),
        ),
    ]
