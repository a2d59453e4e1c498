from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        # Importing these declares their jobs, signal receivers and tables.
        from annotation import erasure  # noqa: F401
        from annotation.design import FaceLabelling
        from annotation.importing import coders
        from annotation.machine import calibration, importer, labeller, reviews, tables  # noqa: F401
        from crowd.studies import designs
        from crowd.tables import more_people_columns

        designs.register(FaceLabelling())
        more_people_columns.append(coders.people_column)
