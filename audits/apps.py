from django.apps import AppConfig
from django.db.models.signals import pre_save


class AuditsConfig(AppConfig):
    name = "audits"

    def ready(self) -> None:
        from audits import drafting, running
        from audits.images import origins
        from audits.models import JOB_KIND
        from audits.postings import explaining
        from corpus import hooks
        from foundation import jobs

        jobs.handlers[JOB_KIND] = running.run_job
        jobs.handlers[explaining.JOB_KIND] = explaining.run_job
        hooks.taking_down.connect(origins.on_taking_down)
        for model in drafting.NAMESAKES.values():
            pre_save.connect(drafting.keep_name_apart, sender=model)
