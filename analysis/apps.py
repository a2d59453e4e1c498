from pathlib import Path

from django.apps import AppConfig


class AnalysisConfig(AppConfig):
    name = "analysis"

    def ready(self) -> None:
        import corpus.moderation.erasure
        import corpus.signals
        import crowd.signals
        from analysis.web import result_cache, result_files, run_job
        from audits.images import sample_sizes
        from foundation import jobs

        jobs.handlers[result_cache.JOB_KIND] = run_job.compute
        jobs.handlers[result_cache.SWEEP_JOB_KIND] = result_files.sweep
        crowd.signals.withdrawn.connect(result_cache.on_outdated)
        crowd.signals.outdated.connect(result_cache.on_outdated)
        crowd.signals.standing_changed.connect(result_cache.on_standing_changed)
        corpus.signals.visibility_changed.connect(result_cache.on_images_changed)
        corpus.signals.taken_down.connect(result_cache.on_taken_down)
        corpus.moderation.erasure.images_erasing.connect(result_cache.on_images_changed)
        sample_sizes.share_readers.append(_percent_women)


def _percent_women(path: Path, titles: list[str]) -> list[float]:
    from analysis.kinds.parity.generated import percent_women  # It needs pandas.

    return percent_women(path, titles)
