from django.apps import AppConfig


class AuditsConfig(AppConfig):
    name = "audits"

    def ready(self) -> None:
        # Each declares a job, a signal receiver or a catalog of tables.
        from audits import drafts, runner, tables  # noqa: F401
        from audits.images import source  # noqa: F401
        from audits.postings import explanations  # noqa: F401
