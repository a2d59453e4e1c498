from django.apps import AppConfig


class CorpusConfig(AppConfig):
    name = "corpus"

    def ready(self) -> None:
        from corpus import cropping
        from foundation import jobs

        jobs.handlers[cropping.JOB_KIND] = cropping.crop_batch
