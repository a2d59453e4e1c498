from django.apps import AppConfig


class CrowdConfig(AppConfig):
    name = "crowd"

    def ready(self) -> None:
        import crowd.recruiters.prolific.bonus_payments
        import crowd.recruiters.prolific.submission_sync  # noqa: F401 (both declare jobs)
        from crowd import signals, tables
        from crowd.recruiters.prolific import demographics, verification

        signals.verifying.connect(verification.verify)
        signals.withdrawing.connect(demographics.erase_profile)
        tables.more_people_columns.append(demographics.read_export_columns)
