from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("corpus", "0002_report_queue_and_left_out_images")]

    # The table keeps its name, so nothing stored changes.
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Place", "ImageOccurrence"),
                migrations.AlterModelTable("ImageOccurrence", "corpus_place"),
            ]
        )
    ]
