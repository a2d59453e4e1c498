from django.apps import AppConfig


class CorpusConfig(AppConfig):
    name = "corpus"

    def ready(self) -> None:
        from corpus import cropping, engines, erasing, intakes, takedowns
        from corpus.bodies import wiring as bodies
        from corpus.gathering import runs
        from foundation import jobs

        bodies.connect()
        erasing.images_erasing.connect(runs.on_images_erasing)
        jobs.handlers[engines.CPU.kind] = engines.crop_one_by_one
        jobs.handlers[engines.GPU.kind] = engines.crop_in_batches
        jobs.handlers[cropping.ONWARD_JOB_KIND] = cropping.crop_onward
        jobs.handlers[intakes.JOB_KIND] = intakes.run_job
        jobs.handlers[runs.JOB_KIND] = runs.run_job
        jobs.handlers[takedowns.JOB_KIND] = takedowns.remove_originals
        jobs.chores.append(runs.start_due_waves)
