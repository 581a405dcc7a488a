"""ZIP files as streams of bytes, so that one of any size can be sent or saved in constant memory.

Python's zipfile keeps an object for each member until the end, which for a month of frames is half a gigabyte. Here the
central directory waits on disk.
"""

import os
import struct
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from wearbuddy.errors import InputError
from wearbuddy.files.private import sync_path

_CHUNK_BYTES = 1 << 20
_VERSION = 45  # the first with 64-bit offsets
_SIZES_FOLLOW = 0x08
_DEFLATED = 8
_IN_ZIP64 = 0xFFFFFFFF
_PRIVATE_FILE = 0o100600 << 16
_LOCAL = struct.Struct("<4s5H3I2H")
_CENTRAL = struct.Struct("<4s6H3I5H2I")


class Member(NamedTuple):
    """A file in an archive, whole or in pieces. Each is under 4 GB."""

    name: str
    data: bytes | Iterable[bytes]
    compress: bool = False


def zipped(members: Iterable[Member]) -> Iterator[bytes]:
    """The bytes of a ZIP file."""
    offset = 0
    count = 0
    with tempfile.TemporaryFile() as directory:
        for member in members:
            for chunk in _written(member, offset, directory):
                offset += len(chunk)
                yield chunk
            count += 1
        size = directory.tell()
        directory.seek(0)
        yield from iter(lambda: directory.read(_CHUNK_BYTES), b"")
    yield struct.pack("<4sQ2H2I4Q", b"PK\x06\x06", 44, _VERSION, _VERSION, 0, 0, count, count, size, offset)
    yield struct.pack("<4sIQI", b"PK\x06\x07", 0, offset + size, 1)
    small = [min(count, 0xFFFF)] * 2 + [min(size, _IN_ZIP64), min(offset, _IN_ZIP64)]
    yield struct.pack("<4s4H2IH", b"PK\x05\x06", 0, 0, *small, 0)


def chunks_of(path: Path, limit: float = float("inf")) -> Iterator[bytes]:
    """A file's first `limit` bytes, or as many as it has. One that is missing has none."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        while chunk := file.read(int(min(_CHUNK_BYTES, limit - file.tell()))):
            yield chunk


def save_archive(path: Path, chunks: Iterable[bytes]) -> None:
    """Writes a new file that is private to its owner, and either complete or absent."""
    try:
        if path.exists():
            raise InputError(f"{path} exists already. Choose a new name.")
        with _file_to_become(path) as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        sync_path(path.parent)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def _written(member: Member, offset: int, directory: IO[bytes]) -> Iterator[bytes]:
    """A member's bytes in the archive. Its entry is added to `directory`."""
    name = member.name.encode()
    if isinstance(member.data, bytes) and not member.compress:
        how = _VERSION, 0, 0, *_dos_time()
        sums = zlib.crc32(member.data), len(member.data), len(member.data)
        yield _LOCAL.pack(b"PK\x03\x04", *how, *sums, len(name), 0) + name + member.data
    else:
        # Its sums are known only at its end. Some readers allow that only in a deflated member, so it always is one.
        how = _VERSION, _SIZES_FOLLOW, _DEFLATED, *_dos_time()
        yield _LOCAL.pack(b"PK\x03\x04", *how, 0, 0, 0, len(name), 0) + name
        deflater = zlib.compressobj(6 if member.compress else 0, wbits=-15)
        crc = packed_size = size = 0
        for piece in [member.data] if isinstance(member.data, bytes) else member.data:
            crc = zlib.crc32(piece, crc)
            size += len(piece)
            if packed := deflater.compress(piece):
                packed_size += len(packed)
                yield packed
        rest = deflater.flush()
        sums = crc, packed_size + len(rest), size
        yield rest + struct.pack("<4s3I", b"PK\x07\x08", *sums)
    extra = struct.pack("<2HQ", 1, 8, offset) if offset >= _IN_ZIP64 else b""
    lengths = len(name), len(extra), 0
    made_on_unix = 3 << 8 | _VERSION
    entry = _CENTRAL.pack(
        b"PK\x01\x02", made_on_unix, *how, *sums, *lengths, 0, 0, _PRIVATE_FILE, min(offset, _IN_ZIP64)
    )
    directory.write(entry + name + extra)


def _dos_time() -> tuple[int, int]:
    now = time.localtime()
    year = min(max(now.tm_year - 1980, 0), 127)  # a board's clock may still say 1970
    return now.tm_hour << 11 | now.tm_min << 5 | now.tm_sec // 2, year << 9 | now.tm_mon << 5 | now.tm_mday


@contextmanager
def _file_to_become(path: Path) -> Iterator[IO[bytes]]:
    """A file that has no name until the block ends, so that even a kill leaves nothing."""
    try:
        descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o600)
    except OSError:  # FAT and some network file systems have no such files
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".partial-", delete=False) as named:
            try:
                yield named
                Path(named.name).rename(path)
            finally:
                Path(named.name).unlink(missing_ok=True)
        return
    with os.fdopen(descriptor, "wb") as file:
        yield file
        os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)  # which makes it follow that link
