from typing import Any

from analysis import keeping
from crowd.models import Study


def on_taken_down(study_ids: set[int], **signal: Any) -> None:
    """Kept tables and packs name the image, and may hold it."""
    for study in Study.objects.filter(pk__in=study_ids):
        keeping.erase(study.runs_reading.all())
