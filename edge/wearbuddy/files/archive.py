"""ZIP files as streams of bytes, so that one can be sent or saved without being held whole."""

import io
import os
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from wearbuddy.errors import InputError

_FIRST_ZIP_DATE = (1980, 1, 1, 0, 0, 0)  # a board's clock may still say 1970


class Member(NamedTuple):
    """A file in an archive."""

    name: str
    data: bytes
    compress: bool = False


class _Tail(io.BytesIO):
    """The end of a file whose start has been handed on. zipfile seeks only within the member that it is writing."""

    def __init__(self) -> None:
        super().__init__()
        self._handed_on = 0

    def tell(self) -> int:
        return self._handed_on + super().tell()

    def seek(self, position: int, _whence: int = os.SEEK_SET, /) -> int:
        return self._handed_on + super().seek(position - self._handed_on)

    def hand_on(self) -> bytes:
        data = self.getvalue()
        self._handed_on += len(data)
        super().seek(0)
        self.truncate(0)
        return data


def zipped(members: Iterable[Member]) -> Iterator[bytes]:
    """The bytes of a ZIP file, a member at a time."""
    tail = _Tail()
    date = max(time.localtime()[:6], _FIRST_ZIP_DATE)
    with zipfile.ZipFile(tail, "w") as archive:
        for member in members:
            compression = zipfile.ZIP_DEFLATED if member.compress else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(member.name, date), member.data, compression)
            yield tail.hand_on()
    yield tail.hand_on()


def save_archive(path: Path, chunks: Iterable[bytes]) -> None:
    """Writes a new file that is private to its owner, and either complete or absent."""
    try:
        if path.exists():
            raise InputError(f"{path} exists already. Choose a new name.")
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".partial-", delete=False) as file:
            try:
                file.writelines(chunks)
                file.flush()
                os.fsync(file.fileno())
                Path(file.name).rename(path)
            finally:
                Path(file.name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
