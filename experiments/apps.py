from django.apps import AppConfig


class ExperimentsConfig(AppConfig):
    name = "experiments"

    def ready(self) -> None:
        import corpus.hooks
        from crowd import designs, hooks
        from experiments import seats, withdrawing
        from experiments.design import Experiments
        from experiments.uploads import checking, erasing, takedown, visibility
        from foundation import jobs

        designs.register(Experiments())
        hooks.arrived.connect(checking.on_arrival)
        hooks.standing_changed.connect(seats.on_standing_changed)
        hooks.standing_changed.connect(visibility.on_standing_changed)
        hooks.finished.connect(seats.on_standing_changed)
        hooks.withdrawing.connect(withdrawing.on_withdrawing)
        corpus.hooks.taking_down.connect(takedown.on_taking_down)
        corpus.hooks.other_forms.extend([takedown.as_uploaded, takedown.as_pasted])
        corpus.hooks.upload_finders.append(visibility.find)
        corpus.hooks.visibility_changed.connect(visibility.on_visibility_changed)
        jobs.handlers[visibility.JOB_KIND] = visibility.run_job
        jobs.handlers[checking.JOB_KIND] = checking.run_job
        jobs.handlers[erasing.JOB_KIND] = erasing.run_job
        jobs.chores.append(seats.release_everywhere)
