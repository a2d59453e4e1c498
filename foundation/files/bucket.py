"""Storage in an S3-compatible bucket, whose failures are raised as OSError, like a disk's."""

import errno
import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from tempfile import SpooledTemporaryFile
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files.base import File
from storages.backends.s3 import S3Storage
from storages.utils import clean_name

from foundation.files.storage import StorageUnavailableError

IN_MEMORY_BYTES = 8_000_000
UPLOADS_AT_ONCE = 8


@contextmanager
def _as_os_errors(name: str = "") -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code")
        if code == "NoSuchKey":
            raise FileNotFoundError(errno.ENOENT, "No such file", name) from None
        raise StorageUnavailableError(errno.EIO, f"the object store refused ({code})") from error
    except (BotoCoreError, Boto3Error) as error:
        raise StorageUnavailableError(errno.EIO, "the object store does not answer") from error


class BucketStorage(S3Storage):
    def __init__(self, **options: Any) -> None:
        # Short timeouts, since a request that waits here holds a thread that answers need.
        config = Config(
            connect_timeout=3,
            read_timeout=20,
            retries={"mode": "standard", "total_max_attempts": 2},
            s3={"addressing_style": "path" if options.get("endpoint_url") else "auto"},
            # Not every S3-compatible server knows the newer checksums.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        super().__init__(client_config=config, **options)

    def _key(self, name: str) -> str:
        return self._normalize_name(clean_name(name))

    def _open(self, name: str, mode: str = "rb") -> File:
        """Fetch the whole file now, so that a failure happens here and not in mid-response."""
        with ExitStack() as on_failure, _as_os_errors(name):
            copy = on_failure.enter_context(SpooledTemporaryFile(IN_MEMORY_BYTES))
            client = self.connection.meta.client
            with client.get_object(Bucket=self.bucket_name, Key=self._key(name))["Body"] as body:
                shutil.copyfileobj(body, copy)
            on_failure.pop_all()
        copy.seek(0)
        return File(copy, name)

    def _save(self, name: str, content: File) -> str:
        with _as_os_errors(name):
            if content.size > IN_MEMORY_BYTES:
                return super()._save(name, content)  # A multipart upload.
            self.save_all({name: b"".join(content.chunks())})
        return name

    def save_all(self, files: Mapping[str, bytes]) -> None:
        client = self.connection.meta.client

        def put(name: str) -> None:
            with _as_os_errors(name):
                client.put_object(Bucket=self.bucket_name, Key=self._key(name), Body=files[name])

        with ThreadPoolExecutor(UPLOADS_AT_ONCE) as threads:
            list(threads.map(put, files))

    delete = _as_os_errors()(S3Storage.delete)
    exists = _as_os_errors()(S3Storage.exists)
    listdir = _as_os_errors()(S3Storage.listdir)
    size = _as_os_errors()(S3Storage.size)
