from django.apps import AppConfig


class CorpusConfig(AppConfig):
    name = "corpus"

    def ready(self) -> None:
        from corpus import upload_jobs
        from corpus.bodies import wiring as bodies
        from corpus.cropping import crop_jobs, engines
        from corpus.gathering import runs
        from corpus.moderation import erasure, takedowns
        from foundation import jobs

        bodies.connect()
        erasure.images_erasing.connect(runs.on_images_erasing)
        jobs.handlers[engines.CPU.kind] = engines.crop_one_by_one
        jobs.handlers[engines.GPU.kind] = engines.crop_in_batches
        jobs.handlers[crop_jobs.ONWARD_JOB_KIND] = crop_jobs.crop_onward
        jobs.handlers[upload_jobs.JOB_KIND] = upload_jobs.run_job
        jobs.handlers[runs.JOB_KIND] = runs.run_job
        jobs.handlers[takedowns.JOB_KIND] = takedowns.remove_originals
        jobs.chores.append(runs.start_due_waves)
