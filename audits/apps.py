from django.apps import AppConfig
from django.db.models.signals import pre_save


class AuditsConfig(AppConfig):
    name = "audits"

    def ready(self) -> None:
        from audits import drafts, runner
        from audits.images import source
        from audits.models import JOB_KIND
        from audits.postings import explanations
        from corpus import signals
        from foundation import jobs

        jobs.handlers[JOB_KIND] = runner.run_job
        jobs.handlers[explanations.JOB_KIND] = explanations.run_job
        signals.taking_down.connect(source.on_taking_down)
        for model in drafts.NAMESAKES.values():
            pre_save.connect(drafts.keep_name_apart, sender=model)
