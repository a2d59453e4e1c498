"""Create a study, and move it between draft, open, paused and closed."""

import hashlib
from collections.abc import Mapping
from typing import Any

from django.utils import timezone

from crowd import documents
from crowd.models import Study
from foundation import accounts, names
from foundation.commands import Progress, no_progress
from foundation.db import writing
from foundation.errors import UserError, suggest
from foundation.models import Project


def find(name: str) -> Study:
    if study := Study.objects.filter(name=name).first():
        return study
    known = Study.objects.values_list("name", flat=True)
    raise UserError(f"There is no study '{name}'. {suggest(name, known)}")


def create(name: str, settings: Mapping[str, Any], project: Project | None = None) -> Study:
    study = Study(name=names.check(name), project=project or accounts.default_project())
    _set_document(study, settings)
    with writing():
        if Study.objects.filter(name=name).exists():
            raise UserError(f"There is already a study '{name}'. Choose another name.")
        study.save()
    return study


def update(study: Study, settings: Mapping[str, Any]) -> None:
    with writing():
        study.refresh_from_db()
        if study.frozen_at:
            raise UserError(
                f"'{study.name}' has been opened, so its document is frozen. Create a new study."
            )
        _set_document(study, {"seed": study.document.seed, **settings})
        study.save()


def open_study(study: Study, progress: Progress = no_progress) -> None:
    """Freeze the document and admit people. Also reopens a paused or closed study."""
    with writing():
        study.refresh_from_db()
        if study.frozen_at is None:
            study.design.check(study, opening=True)
            study.frozen_at = timezone.now()
            study.save()
    if study.state == Study.State.DRAFT:
        study.design.prepare(study, progress)
    _set_state(study, Study.State.OPEN)


def extend(study: Study, progress: Progress = no_progress) -> None:
    """Take in the work that was added since the study opened."""
    _require_opened(study)
    study.design.check(study, opening=True)
    study.design.prepare(study, progress)


def pause(study: Study) -> None:
    """Nobody new is admitted; those at work carry on."""
    _require_opened(study)
    if study.state == Study.State.CLOSED:
        raise UserError(f"'{study.name}' is closed. Open it first.")
    _set_state(study, Study.State.PAUSED)


def close(study: Study) -> None:
    """Nobody gets new work; those at work finish and get their code."""
    _require_opened(study)
    _set_state(study, Study.State.CLOSED)


def _require_opened(study: Study) -> None:
    if study.state == Study.State.DRAFT:
        raise UserError(f"'{study.name}' is a draft. Open it first.")


def _set_state(study: Study, state: str) -> None:
    with writing():
        study.state = state
        study.save(update_fields=["state"])


def _set_document(study: Study, settings: Mapping[str, Any]) -> None:
    study.text = documents.compose(settings)
    study.hash = hashlib.sha256(study.text.encode()).hexdigest()
    study.design.check(study, opening=False)
