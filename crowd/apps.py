from django.apps import AppConfig
from django.db.backends.signals import connection_created


class CrowdConfig(AppConfig):
    name = "crowd"

    def ready(self) -> None:
        from crowd.recruiters.prolific import wiring
        from crowd.studies import open_job
        from foundation import jobs
        from foundation.db import secure_delete

        wiring.connect()
        connection_created.connect(secure_delete.overwrite_what_is_deleted)
        jobs.handlers[secure_delete.JOB_KIND] = secure_delete.empty_log
        jobs.handlers[open_job.JOB_KIND] = open_job.run_job
