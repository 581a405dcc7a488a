"""Small files that only their owner may read."""

import os
from pathlib import Path

from wearbuddy.errors import StoreError


def write_private(path: Path, data: bytes) -> None:
    """After a power cut the file is the old one or the new, whole."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        for folder in reversed([folder for folder in path.parents if not folder.exists()]):
            folder.mkdir(mode=0o700, exist_ok=True)
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}.") from error
