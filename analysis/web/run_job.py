"""The job that computes a run."""

import json
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from django.db import DatabaseError
from django.db.models import F, QuerySet
from django.utils import timezone

from analysis import kinds, reports
from analysis.models import PACK, Run
from analysis.stored import loaders
from analysis.web import result_cache, result_files, uploads
from analysis.web.analysis_request import AnalysisRequest
from analysis.web.pack import PackSettings, builder
from foundation.db.transactions import writing
from foundation.errors import UserError

if TYPE_CHECKING:
    from analysis.datasets.dataset import Dataset

SECONDS_BETWEEN_STEPS = 0.5
AS_IT_COMES: dict[str, Any] = {"files": [], "columns": {}, "settings": {}}

logger = logging.getLogger(__name__)


@dataclass
class Claim:
    """Taken before the data is read, so that a later change or erasure is never hidden."""

    run: Run
    version: str
    reported: tuple[str, float] = ("", 0)

    @property
    def unless_overtaken(self) -> QuerySet[Run]:
        return Run.objects.filter(pk=self.run.pk, edition=self.run.edition)

    def step(self, words: str, done: int = 0, total: int = 0) -> None:
        last_words, last_time = self.reported
        if words != last_words or time.monotonic() - last_time > SECONDS_BETWEEN_STEPS:
            self.reported = words, time.monotonic()
            # SQLite refuses a write in the midst of a long read, if another has written since.
            with suppress(DatabaseError), writing():
                self.unless_overtaken.update(
                    progress={"words": words, "done": done, "total": total}
                )

    def fulfil(self, make: Callable[[Path, dict[str, Any]], None]) -> None:
        """`make` fills a folder and an outcome."""
        outcome: dict[str, Any] = {}
        with TemporaryDirectory() as name:
            folder = Path(name)
            try:
                make(folder, outcome)
            except UserError as error:
                outcome["error"] = str(error)
            else:
                outcome["files"] = sorted(path.name for path in folder.iterdir())
                result_files.store(self.run.pk, self.run.edition, folder)
        with writing():
            self.unless_overtaken.update(
                answered=self.run.asked,
                progress={},
                kept_edition=self.run.edition,
                version=self.version,
                computed_at=timezone.now(),
                outcome_json=json.dumps(outcome, allow_nan=False),
            )
        result_files.sweep(self.run.pk)


def compute(run_id: int) -> None:
    if (claim := _claim(run_id)) is None:
        return
    order = AnalysisRequest.of(claim.run)
    if order.kind.name == PACK:
        claim.fulfil(partial(_pack, claim, order))
        return
    others = [other for run in _reading_alike(claim.run) if (other := _claim(run.pk))]
    shared: list[Dataset] = []
    claim.fulfil(partial(_analyse, claim, order, shared))
    for other in others:
        try:
            other.fulfil(partial(_analyse, other, AnalysisRequest.of(other.run), shared))
        except Exception:
            logger.exception("Run %s failed, and is left to its own job", other.run.pk)


def _claim(run_id: int) -> Claim | None:
    with writing():
        if (run := _waiting().filter(pk=run_id).first()) is None:
            return None
        version = result_cache.data_version(run)
        if run.version == version:
            Run.objects.filter(pk=run_id).update(answered=run.asked)
            return None
        run.edition += 1
        run.save(update_fields=["edition"])
    return Claim(run, version)


def _waiting() -> QuerySet[Run]:
    return Run.objects.filter(answered__lt=F("asked"))


def _reading_alike(run: Run) -> list[Run]:
    """Waiting runs that read this one's study in the same way, so that it is read once."""
    if not run.study or run.order != AS_IT_COMES or not (reader := _reader(run)):
        return []
    others = _waiting().filter(study=run.study, kind__in=kinds.by_name()).exclude(pk=run.pk)
    return [one for one in others if one.order == AS_IT_COMES and _reader(one) is reader]


def _reader(run: Run) -> object:
    return run.study and loaders.find_loader(kinds.named(run.kind), run.study)


def _analyse(
    claim: Claim,
    order: AnalysisRequest,
    shared: list["Dataset"],
    folder: Path,
    outcome: dict[str, Any],
) -> None:
    with TemporaryDirectory() as scratch:
        path_of = partial(uploads.copy_to, folder=Path(scratch))
        settings = order.parsed(path_of)
        if not shared:
            source = order.subject or list(map(path_of, order.files))
            shared.append(reports.read(order.kind, source, settings, order.columns, claim.step))
        data = shared[0].copy()
        try:
            reports.prepare(order.kind, data, order.columns, claim.step)
            outcome["found"] = {role: data.column(role) for role in order.kind.roles}
            report = reports.Report.of(order.kind, data, settings)
        finally:
            outcome["offered"] = data.offered  # The form needs them most when a column is missing.
        for name, content in report.figure_files():
            (folder / name).write_bytes(content)
        claim.step("Saving the tables")
        for name, table in report.tables():
            result_files.write_table(table, folder / f"{name}{result_files.TABLE_ENDING}")
        outcome.update(report=report.for_page(), numbers=report.as_json())


def _pack(claim: Claim, order: AnalysisRequest, folder: Path, outcome: dict[str, Any]) -> None:
    assert order.study
    path = folder / f"{builder.folder_name(order.study)}.zip"
    builder.build(order.study, PackSettings(**order.settings), path, claim.step)
    outcome["bytes"] = path.stat().st_size
