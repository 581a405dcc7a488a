"""Small files that only their owner may read."""

import os
from pathlib import Path

from wearbuddy.errors import StoreError


def write_private(path: Path, data: bytes) -> None:
    """Writes a file that only its owner may read, and any folders above it that are missing.

    After a power cut the file is the old one or the new, whole.
    """
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        missing = [folder for folder in path.parents if not folder.exists()]
        for folder in reversed(missing):  # one by one, since `parents=True` gives the mode only to the last
            folder.mkdir(mode=0o700, exist_ok=True)
        descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}.") from error


def sync_path(path: Path) -> None:
    """Waits until a file's contents, or a folder's names, would outlast a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
