from django.apps import AppConfig
from django.db.models.signals import pre_save


class AuditsConfig(AppConfig):
    name = "audits"

    def ready(self) -> None:
        from audits import drafting, running
        from audits.postings import explaining
        from foundation import jobs

        jobs.handlers[running.JOB_KIND] = running.run_job
        jobs.handlers[explaining.JOB_KIND] = explaining.run_job
        for model in drafting.NAMESAKES.values():
            pre_save.connect(drafting.keep_name_apart, sender=model)
