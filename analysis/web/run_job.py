"""The job that computes a run."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from django.core.files.storage import default_storage
from django.db.models import F, QuerySet
from django.utils import timezone

from analysis import kinds, runner
from analysis.models import PACK, Run, Upload
from analysis.stored import loaders
from analysis.web import previews, result_files
from analysis.web.analysis_request import AnalysisRequest, automatic_kinds
from analysis.web.pack import PackOptions, builder
from annotation.models import Pool
from audits.models import Audit
from corpus.bodies import totals
from foundation import jobs
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files.data_folder import RELEASE
from foundation.progress import Progress
from foundation.tables import reader

if TYPE_CHECKING:
    from analysis.datasets.dataset import Dataset

DEFAULT_REQUEST: dict[str, Any] = {"files": [], "columns": {}, "settings": {}}

logger = logging.getLogger(__name__)


@dataclass
class Claim:
    """Taken before the data is read, so that a later change or erasure is never missed."""

    run: Run
    version: str

    @property
    def row(self) -> QuerySet[Run]:
        """Empty once the run has been erased or claimed again."""
        return Run.objects.filter(pk=self.run.pk, edition=self.run.edition)

    @cached_property
    def progress(self) -> Progress:
        return jobs.stored_progress(self.row)

    def fulfil(self, compute: Callable[["Claim", Path, dict[str, Any]], None]) -> None:
        """`compute` fills a folder and an outcome, which are then stored."""
        outcome: dict[str, Any] = {}
        with TemporaryDirectory() as name:
            folder = Path(name)
            try:
                compute(self, folder, outcome)
            except UserError as error:
                outcome["error"] = str(error)
            else:
                outcome["files"] = sorted(path.name for path in folder.iterdir())
                result_files.store(self.run.pk, self.run.edition, folder)
        with writing():
            self.row.update(
                answered=self.run.asked,
                progress={},
                kept_edition=self.run.edition,
                version=self.version,
                computed_at=timezone.now(),
                outcome_json=json.dumps(outcome, allow_nan=False),
            )
        result_files.sweep(self.run.pk)


@jobs.job("analysis", "Computing an analysis", result_files.RUN_OWNER)
def compute(run_id: int) -> None:
    if (claim := _claim(run_id)) is None:
        return
    if claim.run.kind == PACK:
        claim.fulfil(_build_pack)
        return
    others = [other for run in _runs_with_same_input(claim.run) if (other := _claim(run.pk))]
    analyze = partial(_analyze, shared=[])
    claim.fulfil(analyze)
    for other in others:
        try:
            other.fulfil(analyze)
        except Exception:
            logger.exception("Run %s failed, and its own job will retry it", other.run.pk)


def data_version(run: Run) -> str:
    """Changes with the data that the run reads, and with each release, which may fix a result."""
    studies = run.studies_read.order_by("pk")
    parts = [RELEASE, *(f"{s.hash}:{s.design.progress(s).changes}" for s in studies)]
    if run.audit_id:
        parts += map(str, Audit.objects.values_list("state", "changes").get(pk=run.audit_id))
    if (kind := kinds.all_kinds().get(run.kind)) and kind.collections:
        pooled = Pool.objects.filter(study__in=studies).order_by("pk").values_list("collection")
        more = run.collections_read.order_by("pk").values_list("pk")
        parts += (totals.version(pk) for (pk,) in [(run.collection_id,), *pooled, *more] if pk)
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def _claim(run_id: int) -> Claim | None:
    with writing():
        if (run := _pending_runs().filter(pk=run_id).first()) is None:
            return None
        version = data_version(run)
        if run.version == version:
            Run.objects.filter(pk=run_id).update(answered=run.asked)
            return None
        run.edition += 1
        run.save(update_fields=["edition"])
    return Claim(run, version)


def _pending_runs() -> QuerySet[Run]:
    return Run.objects.filter(answered__lt=F("asked"))


def _runs_with_same_input(run: Run) -> list[Run]:
    """Other pending runs of a Results tab that load the study in the same way, to load it once.

    Other kinds never share, since their loaders may read options that differ between kinds.
    """
    if not (study := run.study) or run.order != DEFAULT_REQUEST:
        return []
    by_kind = {kind.name: loaders.find_loader(kind, study) for kind in automatic_kinds(study)}
    alike = [name for name, loader in by_kind.items() if loader and loader is by_kind.get(run.kind)]
    others = _pending_runs().filter(study=study, kind__in=alike).exclude(pk=run.pk)
    return [other for other in others if other.order == DEFAULT_REQUEST]


def _analyze(claim: Claim, folder: Path, outcome: dict[str, Any], shared: list["Dataset"]) -> None:
    request = AnalysisRequest.from_run(claim.run)
    kind, columns, progress = request.kind, request.columns, claim.progress
    with TemporaryDirectory() as scratch:
        path_of = partial(_copy_upload, folder=Path(scratch))
        options = request.parse_options(path_of)
        if not shared:
            inputs = [path_of(one) if isinstance(one, Upload) else one for one in request.inputs]
            paths = (one for one in inputs if isinstance(one, Path))
            outcome["sheets"] = [title for path in paths for title in reader.sheet_names(path)]
            shared += runner.read(kind, inputs, options, columns, progress)
        parts, data = [part.copy() for part in shared], None
        first_rows = list(map(previews.Preview.of, parts))
        try:
            data = runner.arrange(kind, parts, options, columns)
            report = runner.run(kind, data, options, progress)
        finally:  # The form needs the columns most when the reading stops at a question.
            offered = (name for part in ([data] if data else parts) for name in part.offered)
            outcome["offered"] = list(dict.fromkeys(offered))
            outcome["inputs"] = previews.describe_inputs(parts, first_rows, data)
        for name, content in report.figure_files(progress):
            (folder / name).write_bytes(content)
        progress("Saving the tables")
        result_files.write_tables(report.tables, folder)
        outcome.update(report=report.to_page(), numbers=report.to_dict())


def _copy_upload(upload: Upload, folder: Path) -> Path:
    """Keeps its name, which messages about it will use."""
    path = folder / str(upload.pk) / upload.name
    path.parent.mkdir(exist_ok=True)
    with default_storage.open(upload.stored_name) as stored, path.open("wb") as file:
        shutil.copyfileobj(stored, file)
    return path


def _build_pack(claim: Claim, folder: Path, outcome: dict[str, Any]) -> None:
    request = AnalysisRequest.from_run(claim.run)
    assert request.study
    path = folder / f"{builder.folder_name(request.study)}.zip"
    builder.build(request.study, PackOptions(**request.settings), path, claim.progress)
    outcome["bytes"] = path.stat().st_size
