from django.apps import AppConfig


class CorpusConfig(AppConfig):
    name = "corpus"

    def ready(self) -> None:
        from corpus import cropping, intakes
        from corpus.bodies import wiring as bodies
        from foundation import jobs

        bodies.connect()
        jobs.handlers[cropping.JOB_KIND] = cropping.crop_batch
        jobs.handlers[cropping.ONWARD_JOB_KIND] = cropping.crop_onward
        jobs.handlers[intakes.JOB_KIND] = intakes.run_job
