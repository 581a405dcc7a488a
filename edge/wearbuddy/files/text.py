"""A text file's contents, whatever its encoding and line ends."""

import codecs
import gzip
import zlib
from pathlib import Path

from wearbuddy.errors import InputError

MAX_BYTES = 256 << 20
_DOS_END_OF_FILE = "\x1a"


def read_bytes(path: Path, limit: int) -> bytes:
    """Reads a user's file, unpacked if it is a .gz, and refuses one of more than `limit` bytes."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            data = file.read(limit + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be unpacked. It is damaged or cut short: {error}.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(data) > limit:
        raise InputError(f"{path} is larger than {limit >> 20} MB. Split it.")
    return data


def read_text(path: Path) -> str:
    """Reads a user's text file in UTF-8, UTF-16 or Windows-1252. Every line end becomes a line feed."""
    data = read_bytes(path, MAX_BYTES)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    elif b"\0" in data:
        raise InputError(f"{path} is not a text file. Save it as UTF-8 text; from a spreadsheet, as CSV.")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", "replace")  # what Excel and Notepad write in western Europe and America
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip(_DOS_END_OF_FILE)
