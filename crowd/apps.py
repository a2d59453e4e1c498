from django.apps import AppConfig


class CrowdConfig(AppConfig):
    name = "crowd"

    def ready(self) -> None:
        from crowd import signals, tables
        from crowd.recruiters.prolific import (
            demographics,
            verification,
        )
        from crowd.studies import lifecycle  # noqa: F401

        signals.verifying.connect(verification.verify)
        signals.withdrawing.connect(demographics.erase_profile)
        tables.more_people_columns.append(demographics.for_export)
