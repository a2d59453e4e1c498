from django.apps import AppConfig


class CorpusConfig(AppConfig):
    name = "corpus"

    def ready(self) -> None:
        # Importing these declares their jobs, signal receivers and tables.
        from corpus import tables, upload_jobs  # noqa: F401
        from corpus.bodies import person_detection  # noqa: F401
        from corpus.gathering import runs  # noqa: F401
        from corpus.moderation import takedowns  # noqa: F401
