from pathlib import Path

from django.apps import AppConfig


class AnalysisConfig(AppConfig):
    name = "analysis"

    def ready(self) -> None:
        from analysis.web import result_cache  # noqa: F401 - declares jobs and signal receivers.
        from audits.images import sample_sizes

        sample_sizes.share_readers.append(_percent_women)


def _percent_women(path: Path, titles: list[str]) -> list[float]:
    from analysis.datasets.labour.references import read_percent_women  # It needs pandas.

    return read_percent_women(path, titles)
