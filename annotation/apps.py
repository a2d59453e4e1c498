from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation import erasure
        from annotation.assignment import pools, slots
        from annotation.design import FaceLabelling
        from annotation.importing import imported_flag, same_person
        from annotation.machine import wiring as machine
        from corpus.moderation.erasure import images_erasing
        from corpus.signals import taking_down, visibility_changed
        from crowd.signals import created, standing_changed, withdrawing
        from crowd.studies import designs
        from crowd.tables import more_people_columns
        from foundation import jobs

        designs.register(FaceLabelling())
        standing_changed.connect(slots.on_standing_changed)
        visibility_changed.connect(slots.on_visibility_changed)
        images_erasing.connect(erasure.on_images_erasing)
        withdrawing.connect(erasure.on_withdrawing)
        created.connect(same_person.on_created)
        jobs.handlers[same_person.JOB_KIND] = same_person.run_job
        more_people_columns.append(imported_flag.people_column)
        taking_down.connect(pools.holding)
        jobs.chores.append(slots.release_everywhere)
        machine.connect()
