from pathlib import Path

from django.apps import AppConfig


class AnalysisConfig(AppConfig):
    name = "analysis"

    def ready(self) -> None:
        import corpus.erasing
        import corpus.hooks
        import crowd.hooks
        from analysis import computing, keeping, kept_files
        from audits.images import planning
        from foundation import jobs

        jobs.handlers[keeping.JOB_KIND] = computing.compute
        jobs.handlers[keeping.SWEEP_JOB_KIND] = kept_files.sweep
        crowd.hooks.withdrawn.connect(keeping.on_outdated)
        crowd.hooks.outdated.connect(keeping.on_outdated)
        crowd.hooks.standing_changed.connect(keeping.on_standing_changed)
        corpus.hooks.visibility_changed.connect(keeping.on_images_changed)
        corpus.hooks.taken_down.connect(keeping.on_taken_down)
        corpus.erasing.images_erasing.connect(keeping.on_images_changed)
        planning.share_readers.append(_percent_women)


def _percent_women(path: Path, titles: list[str]) -> list[float]:
    from analysis.kinds.parity.generated import percent_women  # It needs pandas.

    return percent_women(path, titles)
