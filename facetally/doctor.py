"""Report what is wrong with an installation, without fixing or migrating anything."""

import os
import secrets
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import timedelta
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.core import checks
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from corpus import detectors
from crowd import recruiters
from crowd.models import Study
from crowd.recruiters.prolific import client
from facetally.backups import create, database, stored
from foundation import http, jobs, logs
from foundation.errors import UserError
from foundation.files import data_folder, erasure_log, storage
from foundation.ml import model_files
from foundation.models import Job, Researcher
from foundation.providers import servers
from foundation.wording import count

OK, WARNING, PROBLEM = "ok", "warning", "problem"
LOW_BYTES = 2_000_000_000
FILES_SAMPLED = 5000
OVERDUE = timedelta(minutes=5)
OLD_BACKUP = timedelta(days=7)
NETWORK_DISKS = ("nfs", "cifs", "smb", "fuse.sshfs", "afs", "lustre")

Messages = Iterator[tuple[str, str]]


class Finding(NamedTuple):
    level: str
    part: str
    message: str


def examine(*, thorough: bool = False) -> Iterator[Finding]:
    yield from _findings("data folder", _folder)
    yield from _findings("storage", _storage)
    yield from _findings("detector", _detector)
    yield from _findings("audits", _audits)
    if settings.BROKER_URL:
        yield from _findings("broker", _broker)
    yield from _findings("public address", _public_address)
    yield from (database_findings := _findings("database", lambda: _database(thorough)))
    if all(finding.level == OK for finding in database_findings):
        yield from _findings("jobs", _jobs)
        yield from _findings("studies", _studies)
        yield from _findings("backups", _backups)
        yield from _findings("files", lambda: _files(thorough))


def _findings(part: str, check: Callable[[], Messages]) -> list[Finding]:
    found = []
    try:
        for level, message in check():
            found.append(Finding(level, part, message))
    except UserError as error:
        found.append(Finding(PROBLEM, part, str(error)))
    except Exception as error:  # Report it, and continue with the other checks.
        found.append(Finding(PROBLEM, part, logs.redact(f"{type(error).__name__}: {error}")))
    return found


def _folder() -> Messages:
    folder, free = data_folder.folder(), data_folder.free_bytes()
    level = OK if free > LOW_BYTES else WARNING if free > data_folder.FULL_BYTES else PROBLEM
    advice = "" if level == OK else " Free some space: answers cannot be saved to a full disk."
    yield level, f"{folder} has {free / 1e9:,.1f} GB free.{advice}"
    if not os.access(folder, os.W_OK):
        yield PROBLEM, "This user cannot write to it."
    if os.name == "posix" and stat.S_IMODE(folder.stat().st_mode) & 0o077:
        yield WARNING, f"Other users can open it. Run: chmod 700 {folder}"
    if connection.vendor == "sqlite" and (kind := _file_system(folder)).startswith(NETWORK_DISKS):
        yield PROBLEM, f"It is on a network disk ({kind}), where SQLite can lose data. Move it."
    for left in folder.glob(f"{data_folder.SCRATCH}*"):
        yield WARNING, f"Unless a backup or a restore is running, delete {left}."


def _file_system(folder: Path) -> str:
    kind = ""
    with suppress(OSError):
        mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
        for _, mount_point, name, *_ in sorted(mounts, key=lambda mount: len(mount[1])):
            kind = name if folder.is_relative_to(mount_point) else kind
    return kind


def _database(thorough: bool) -> Messages:
    if data_folder.has_pending_migrations():
        yield WARNING, "It is new, or from an earlier release. Any other command migrates it."
    elif (
        thorough and connection.vendor == "sqlite" and (damage := database.find_damage(connection))
    ):
        yield PROBLEM, f"It is damaged ({damage[0]}). Restore a backup."
    else:
        yield OK, f"{connection.display_name}, up to date for Facetally {data_folder.RELEASE}."


def _storage() -> Messages:
    name, content = f"doctor-{secrets.token_hex(4)}", secrets.token_bytes(16)
    storage.put(name, content)
    try:
        same = storage.get(name) == content
    finally:
        default_storage.delete(name)
    yield (OK, "Files can be written and read.") if same else (PROBLEM, "A file came back changed.")


def _broker() -> Messages:
    import redis

    try:
        with redis.Redis.from_url(settings.BROKER_URL, socket_timeout=5) as broker:
            broker.ping()
    except redis.RedisError as error:
        yield PROBLEM, f"Redis does not respond ({error}). Jobs wait until it does."
    else:
        yield OK, "Redis responds."


def _files(thorough: bool) -> Messages:
    found_count, missing = 0, []
    for name in islice(stored.list_referenced(), None if thorough else FILES_SAMPLED):
        if storage.exists(name):
            found_count += 1
        else:
            missing.append(name)
    if missing:
        yield PROBLEM, f"{len(missing):,} missing, such as {missing[0]}. Copy them from a backup."
    else:
        more = "" if thorough or found_count < FILES_SAMPLED else " --thorough looks for the rest."
        yield OK, f"Found {count(found_count, 'file')} that the database refers to.{more}"
    yield OK, f"The record holds {count(sum(1 for _ in erasure_log.read_all()), 'erasure')}."


def _detector() -> Messages:
    found = [name for name, model in detectors.WEIGHTS.items() if model_files.find(model)]
    if found or find_spec(detectors.PACKAGE):
        yield OK, f"{[*found, detectors.PACKAGE][0]} is available."
    elif settings.OFFLINE:
        yield WARNING, "None is available, and FACETALLY_OFFLINE is set. Set FACETALLY_MODELS."
    else:
        yield OK, "The first crop will download its weights."


def _audits() -> Messages:
    for name in servers.list_names():
        yield OK, f"The model server '{servers.get_server(name).name}' is set."
    if (folder := settings.AUDIT_FILES) and not Path(folder).expanduser().is_dir():
        yield PROBLEM, f"FACETALLY_AUDIT_FILES names {folder}, which is not a folder."


def _public_address() -> Messages:
    if not settings.PUBLIC_URL:
        yield OK, "None is set, so the server is for this computer or a network that you trust."
        return
    if not settings.PUBLIC_URL.startswith("https:"):
        yield WARNING, "It is not https, so passwords and answers travel unencrypted."
    else:
        for issue in checks.run_checks(include_deployment_checks=True):
            yield WARNING, f"{issue.id}: {issue.msg}"
    if settings.OFFLINE and not http.is_loopback(settings.PUBLIC_URL):
        yield OK, f"{settings.PUBLIC_URL} was not tried, since FACETALLY_OFFLINE is set."
    else:
        yield _probe_public_url()


def _probe_public_url() -> tuple[str, str]:
    import httpx

    address = f"{settings.PUBLIC_URL}/readyz"
    try:
        with http.create_client(settings.PUBLIC_URL, timeout=10) as client:
            response = client.get(address)
    except httpx.HTTPError as error:
        return PROBLEM, f"{address} does not respond ({error}). Check its name and its proxy."
    if response.status_code == 200 and response.text == '{"status": "ok"}':
        return OK, f"{address} responds."
    return PROBLEM, f"{address} gives status {response.status_code}. Is Facetally running there?"


def _jobs() -> Messages:
    failed = Job.objects.filter(state=Job.State.FAILED)
    if first := failed.first():
        cause = logs.redact(first.error)
        some = f"{count(failed.count(), 'job')} failed, such as {first.kind}: {cause}"
        yield WARNING, f"{some} (facetally jobs lists and retries them)"
    now = timezone.now()
    is_working = Job.objects.filter(state=Job.State.RUNNING, available_at__gt=now).exists()
    late = jobs.unfinished_jobs().filter(available_at__lt=now - OVERDUE).count()
    if late and not is_working:
        yield PROBLEM, f"{count(late, 'job')} overdue. Run facetally serve or facetally worker."
    elif not first:
        yield OK, "None has failed or is overdue."


def _studies() -> Messages:
    if not Researcher.objects.exists():
        yield WARNING, "Nobody has an account yet. Run: facetally signin"
    is_https = settings.PUBLIC_URL.startswith("https:")
    for study in Study.objects.filter(state=Study.State.OPEN):
        if recruiters.get_recruiter(study).is_a_site and not is_https:
            yield PROBLEM, f"'{study.name}' recruits on a site. Set an https FACETALLY_PUBLIC_URL."
        if study.document.recruiting.recruiter == "prolific" and not client.has_token():
            yield WARNING, f"'{study.name}' cannot sync without {client.TOKEN_VARIABLE}."


def _backups() -> Messages:
    if last := create.last_backup_time():
        is_old = timezone.now() - last > OLD_BACKUP
        yield WARNING if is_old else OK, f"The last was made on {last:%Y-%m-%d}."
    elif Study.objects.exists():
        yield WARNING, "None was made from this folder. Run: facetally backup FILE"
    for old in sorted((data_folder.folder() / create.BEFORE_UPGRADES).glob("before-upgrade-*")):
        yield WARNING, f"Erasures do not reach {old}. Delete it once you have checked the upgrade."
