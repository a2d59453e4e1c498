"""Create a study, and move it between draft, open, paused and closed."""

import tomllib
from collections.abc import Mapping
from typing import Any

from django.utils import timezone

from crowd.models import Study
from crowd.studies import documents, launch_checks, presets
from foundation import jobs, names
from foundation.accounts import audit_log, researchers
from foundation.db.transactions import writing
from foundation.documents import hash_text, merge
from foundation.errors import UserError, suggest
from foundation.models import Project
from foundation.options.messages import by_audience
from foundation.progress import Progress, no_progress


def find(name: str) -> Study:
    if study := Study.objects.filter(name=name).first():
        return study
    known = Study.objects.values_list("name", flat=True)
    first = "" if known else f" Create one with: facetally study create {name} --design DESIGN"
    raise UserError(f"There is no study '{name}'. {suggest(name, known)}{first}")


def create(
    name: str,
    settings: Mapping[str, Any],
    project: Project | None = None,
    *,
    by: str = audit_log.COMMAND_LINE,
) -> Study:
    study = Study(name=names.check(name), project=project or researchers.default_project())
    _set_document(study, settings)
    with writing():
        if Study.objects.filter(name=name).exists():
            raise UserError(f"There is already a study '{name}'. Choose another name.")
        study.save()
        log_event(study, by, "created", f"Document {study.hash[:12]}")
    return study


def clone(
    study: Study, name: str, *, pilot: bool | None = None, by: str = audit_log.COMMAND_LINE
) -> Study:
    """A draft with the same document and a seed of its own. `pilot` may change its kind."""
    document = tomllib.loads(study.text)
    del document["seed"]
    presets.set_pilot(document, study.document.pilot if pilot is None else pilot)
    with writing():
        copy = create(name, document, study.project, by=by)
        study.design.copy(study, copy)
        log_event(study, by, "cloned", f"As {name}")
    return copy


def update(study: Study, settings: Mapping[str, Any], *, by: str = audit_log.COMMAND_LINE) -> None:
    with writing():
        study.refresh_from_db()
        if study.frozen_at:
            raise UserError(
                f"'{study.name}' has been opened, so its document is frozen. Edit a clone instead."
                + by_audience(command=f" Run: facetally study clone {study.name} NEW-NAME")
            )
        _set_document(study, {"seed": study.document.seed, **settings})
        study.save()
        log_event(study, by, "edited", f"Document {study.hash[:12]}")


def apply_changes(
    study: Study,
    changes: Mapping[str, Any],
    *,
    by: str = audit_log.COMMAND_LINE,
    adjust: bool = False,
) -> None:
    """Merge `changes` into a draft's document. A setting that they omit keeps its value.

    With `adjust`, a new design starts from its own preset, and `pilot` also sets a pilot's limits.
    """
    with writing():  # So that two concurrent changes are both kept.
        study.refresh_from_db()
        document = tomllib.loads(study.text)
        if adjust and changes.get("design", document["design"]) != document["design"]:
            document = {}
        elif adjust and isinstance(pilot := changes.get("pilot"), bool):
            presets.set_pilot(document, pilot)
        merge(document, changes)
        update(study, document, by=by)


def freeze(study: Study) -> None:
    """Run a draft's final checks, after which its document cannot change."""
    with writing():
        study.refresh_from_db()
        if study.frozen_at is None:
            study.design.check(study, opening=True)
            if problems := launch_checks.find_problems(study):
                lines = [f"'{study.name}' cannot open yet.", *problems, _how_to_edit(study)]
                raise UserError("\n".join(lines))
            study.frozen_at = timezone.now()
            study.save()


def open_study(
    study: Study, progress: Progress = no_progress, *, by: str = audit_log.COMMAND_LINE
) -> None:
    """Freeze the document and admit people. Also reopens a paused or closed study."""
    freeze(study)
    if study.state == Study.State.DRAFT:
        study.design.prepare(study, progress)
    _set_state(study, Study.State.OPEN, by, "opened")


def extend(
    study: Study, progress: Progress = no_progress, *, by: str = audit_log.COMMAND_LINE
) -> None:
    """Add the work that has become available since the study opened."""
    _require_opened(study)
    study.design.check(study, opening=True)
    log_event(study, by, "extended")
    study.design.prepare(study, progress)


def request_opening(study: Study, *, by: str) -> None:
    """For a web request. A large study takes minutes to prepare, so a job opens it."""
    if study.state != Study.State.DRAFT or study.design.prepares_quickly(study):
        open_study(study, by=by)
    else:
        with writing():
            freeze(study)
            prepare_study.enqueue(study.pk, study_id=study.pk, by=by, opening=True)


def request_extension(study: Study, *, by: str) -> None:
    if study.state == Study.State.DRAFT or study.design.prepares_quickly(study):
        extend(study, by=by)
    else:
        study.design.check(study, opening=True)
        prepare_study.enqueue(study.pk, study_id=study.pk, by=by, opening=False)


@jobs.job("prepare-study", "Preparing a study", jobs.Owner("study_id", Study))
def prepare_study(study_id: int, by: str, opening: bool) -> None:
    study = Study.objects.get(pk=study_id)
    if not opening:
        extend(study, by=by)
    elif study.state == Study.State.DRAFT:  # A second run must not undo a pause.
        open_study(study, by=by)


def pause(study: Study, *, by: str = audit_log.COMMAND_LINE) -> None:
    """Nobody new is admitted. People who have started can continue."""
    _require_opened(study)
    if study.state == Study.State.CLOSED:
        raise UserError(f"'{study.name}' is closed, so it already admits nobody.")
    _set_state(study, Study.State.PAUSED, by, "paused")


def close(study: Study, *, by: str = audit_log.COMMAND_LINE) -> None:
    """No more work is assigned. People who have started can finish and get their code."""
    _require_opened(study)
    _set_state(study, Study.State.CLOSED, by, "closed")


def _require_opened(study: Study) -> None:
    if study.state == Study.State.DRAFT:
        raise UserError(f"'{study.name}' is a draft. {how_to_open(study)}")


def how_to_open(study: Study) -> str:
    return "Open it first." + by_audience(command=f" Run: facetally study open {study.name}")


def _how_to_edit(study: Study) -> str:
    command = (
        f"Put the settings in a file, and run: facetally study update {study.name} --file FILE"
    )
    return by_audience(command=command, page="Edit the draft.", python="Edit the draft.")


def _set_state(study: Study, state: str, by: str, action: str) -> None:
    with writing():
        study.state = state
        if Study.objects.filter(pk=study.pk).exclude(state=state).update(state=state):
            log_event(study, by, action)


def log_event(study: Study, by: str, action: str, detail: str = "") -> None:
    audit_log.record(study.project, by=by, action=action, subject=study.name, detail=detail)


def _set_document(study: Study, settings: Mapping[str, Any]) -> None:
    study.text = documents.compose(settings)
    study.hash = hash_text(study.text)
    study.design.check(study, opening=False)
