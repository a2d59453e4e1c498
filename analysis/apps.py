from django.apps import AppConfig


class AnalysisConfig(AppConfig):
    name = "analysis"

    def ready(self) -> None:
        from analysis import keeping
        from foundation import jobs

        jobs.handlers[keeping.JOB_KIND] = keeping.compute
