from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation import erasing, places, pools
        from annotation.design import FaceLabelling
        from annotation.importing import marking, same_person
        from annotation.machine import wiring as machine
        from corpus.erasing import images_erasing
        from corpus.hooks import taking_down, visibility_changed
        from crowd import designs
        from crowd.exports import more_people_columns
        from crowd.hooks import created, standing_changed, withdrawing
        from foundation import jobs

        designs.register(FaceLabelling())
        standing_changed.connect(places.on_standing_changed)
        visibility_changed.connect(places.on_visibility_changed)
        images_erasing.connect(erasing.on_images_erasing)
        withdrawing.connect(erasing.on_withdrawing)
        created.connect(same_person.on_created)
        jobs.handlers[same_person.JOB_KIND] = same_person.run_job
        more_people_columns.append(marking.people_column)
        taking_down.connect(pools.holding)
        jobs.chores.append(places.release_everywhere)
        machine.connect()
