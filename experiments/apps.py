from django.apps import AppConfig


class ExperimentsConfig(AppConfig):
    name = "experiments"

    def ready(self) -> None:
        import corpus.signals
        from crowd import signals
        from crowd.studies import designs
        from experiments import seats, withdrawal
        from experiments.design import Experiments
        from experiments.uploads import erasure, send_to_coders, takedown, visibility
        from foundation import jobs

        designs.register(Experiments())
        signals.arrived.connect(send_to_coders.on_arrival)
        signals.standing_changed.connect(seats.on_standing_changed)
        signals.standing_changed.connect(visibility.on_standing_changed)
        signals.finished.connect(seats.on_standing_changed)
        signals.withdrawing.connect(withdrawal.on_withdrawing)
        corpus.signals.taking_down.connect(takedown.on_taking_down)
        corpus.signals.other_forms.extend([takedown.as_uploaded, takedown.as_pasted])
        corpus.signals.upload_finders.append(visibility.find)
        corpus.signals.visibility_changed.connect(visibility.on_visibility_changed)
        jobs.handlers[visibility.JOB_KIND] = visibility.run_job
        jobs.handlers[send_to_coders.JOB_KIND] = send_to_coders.run_job
        jobs.handlers[erasure.JOB_KIND] = erasure.run_job
        jobs.chores.append(seats.release_everywhere)
