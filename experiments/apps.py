from django.apps import AppConfig


class ExperimentsConfig(AppConfig):
    name = "experiments"

    def ready(self) -> None:
        import corpus.signals
        from crowd import signals
        from crowd.studies import designs
        from experiments import seats, withdrawal
        from experiments.design import Experiments
        from experiments.uploads import send_to_coders, visibility

        designs.register(Experiments())
        signals.arrived.connect(send_to_coders.on_arrival)
        signals.standing_changed.connect(seats.on_standing_changed)
        signals.standing_changed.connect(visibility.on_standing_changed)
        signals.finished.connect(seats.on_standing_changed)
        signals.withdrawing.connect(withdrawal.on_withdrawing)
        corpus.signals.takedown_started.connect(visibility.on_taking_down)
        corpus.signals.upload_hashers.extend(
            [visibility.hash_as_uploaded, visibility.hash_as_pasted]
        )
        corpus.signals.upload_finders.append(visibility.find_uploads)
        corpus.signals.visibility_changed.connect(visibility.on_visibility_changed)
