"""Files that never change, in a folder or an S3 bucket. A key is `kind/folder-id/name`."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import unquote, urlsplit

import obstore
import polars as pl
from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from service.errors import NotFound, SetupError, Unavailable
from service.failures import disk_full, is_disk_full
from service.settings import MEBIBYTE, Settings
from service.storage.retry import retry_outages
from service.storage.scratch import require_space

# Without one of these, the S3 client would ask a cloud's metadata address for credentials.
_CREDENTIAL_SOURCES = (
    ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"),
    ("AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"),
    ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",),
    ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
    ("AWS_METADATA_ENDPOINT",),
)


def configured_blobs(settings: Settings, retry_seconds: float) -> "Blobs":
    """A write waits up to `retry_seconds` seconds for a store that is down or full."""
    if settings.blob_url is None:
        return FolderBlobs(settings.data_dir / "blobs", retry_seconds)
    url = urlsplit(settings.blob_url)
    if url.scheme == "file":
        return FolderBlobs(Path(unquote(url.path)), retry_seconds)
    if url.scheme == "s3":
        return BucketBlobs(settings.blob_url, retry_seconds)
    raise SetupError("WARDRANK_BLOB_URL must begin with s3:// or file://.")


@contextmanager
def _store_errors() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise NotFound("file_not_found", "A stored file is gone; was it just deleted?") from error
    except (BaseError, OSError) as error:
        raise _outage(error) from error


def _outage(cause: Exception | None = None) -> Unavailable:
    if cause and is_disk_full(cause):
        return disk_full()
    return Unavailable("blobs_unavailable", "The file store cannot be used just now.")


class Blobs(ABC):
    def __init__(self, store: LocalStore | S3Store, retry_seconds: float) -> None:
        self._store = store
        self._retry_seconds = retry_seconds

    def put(self, key: str, content: Path | bytes) -> None:
        """Return only once the blob would survive a power cut."""

        def write() -> None:
            # A bucket that is not there is an outage, and not a file that somebody deleted.
            try:
                obstore.put(self._store, key, content, max_concurrency=4)
            except (BaseError, OSError) as error:
                raise _outage(error) from error

        retry_outages(write, self._retry_seconds)

    def read(self, key: str) -> bytes:
        with _store_errors():
            return bytes(obstore.get(self._store, key).bytes())

    def stream(self, key: str) -> Iterator[bytes]:
        with _store_errors():
            for chunk in obstore.get(self._store, key).stream(MEBIBYTE):
                yield bytes(chunk)

    def listing(self, prefix: str) -> dict[str, datetime]:
        """The keys under a prefix, and when each was written."""
        with _store_errors():
            found = obstore.list(self._store, prefix).collect()
        return {item["path"]: item["last_modified"] for item in found}

    @abstractmethod
    def fetch(self, key: str, scratch: Path) -> Path:
        """A local path to read the blob at, for as long as `scratch` lasts."""

    @abstractmethod
    def parquet_rows(self, key: str, offset: int, count: int) -> pl.DataFrame: ...

    @abstractmethod
    def delete_folder(self, folder: str) -> None: ...

    @abstractmethod
    def check(self) -> None:
        """Raise `Unavailable` unless the store answers."""


class FolderBlobs(Blobs):
    def __init__(self, root: Path, retry_seconds: float) -> None:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        super().__init__(LocalStore(root), retry_seconds)
        self._root = root

    def put(self, key: str, content: Path | bytes) -> None:
        super().put(key, content)
        for part in (Path(key), *Path(key).parents):
            descriptor = os.open(self._root / part, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def fetch(self, key: str, scratch: Path) -> Path:
        with _store_errors():
            return (self._root / key).resolve(strict=True)

    def parquet_rows(self, key: str, offset: int, count: int) -> pl.DataFrame:
        with _store_errors():
            return pl.scan_parquet(self._root / key, glob=False).slice(offset, count).collect()

    def listing(self, prefix: str) -> dict[str, datetime]:
        # obstore hides the half-written files of a killed process, which must be collected too.
        found = {}
        for path in (self._root / prefix).rglob("*"):
            with suppress(FileNotFoundError):
                if path.is_file():
                    written = datetime.fromtimestamp(path.stat().st_mtime).astimezone()
                    found[path.relative_to(self._root).as_posix()] = written
        return found

    def delete_folder(self, folder: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self._root / folder)

    def check(self) -> None:
        if not os.access(self._root, os.W_OK):
            raise _outage()
        require_space(self._root)


class BucketBlobs(Blobs):
    def __init__(self, url: str, retry_seconds: float) -> None:
        if not any(all(map(os.environ.get, names)) for names in _CREDENTIAL_SOURCES):
            raise SetupError("An S3 bucket needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
        self._url = url.rstrip("/")
        self._plain_http = os.environ.get("AWS_ENDPOINT_URL", "").startswith("http://")
        super().__init__(
            S3Store.from_url(
                url,
                client_options={
                    "allow_http": self._plain_http,
                    "connect_timeout": timedelta(seconds=5),
                    "read_timeout": timedelta(seconds=30),
                    "timeout": timedelta(hours=1),
                },
                retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)},
            ),
            retry_seconds,
        )

    def fetch(self, key: str, scratch: Path) -> Path:
        path = scratch / key.replace("/", "-")
        with path.open("wb") as file:
            file.writelines(self.stream(key))
        return path

    def parquet_rows(self, key: str, offset: int, count: int) -> pl.DataFrame:
        scan = pl.scan_parquet(
            f"{self._url}/{key}",
            credential_provider=None,
            storage_options={"aws_allow_http": str(self._plain_http).lower()},
        )
        with _store_errors():
            obstore.head(self._store, key)  # polars would not say that the file is gone
            return scan.slice(offset, count).collect()

    def delete_folder(self, folder: str) -> None:
        keys = list(self.listing(folder))
        with _store_errors():
            obstore.delete(self._store, keys)

    def check(self) -> None:
        try:
            obstore.list_with_delimiter(self._store)
        except (BaseError, FileNotFoundError) as error:
            raise _outage() from error
