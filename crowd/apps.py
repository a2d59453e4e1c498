from django.apps import AppConfig
from django.db.backends.signals import connection_created


class CrowdConfig(AppConfig):
    name = "crowd"

    def ready(self) -> None:
        from crowd import opening
        from crowd.recruiters.prolific import wiring
        from foundation import jobs, scrubbing

        wiring.connect()
        connection_created.connect(scrubbing.overwrite_what_is_deleted)
        jobs.handlers[scrubbing.JOB_KIND] = scrubbing.empty_log
        jobs.handlers[opening.JOB_KIND] = opening.run_job
