"""When a photo or a video was taken, by its own word."""

import re
from contextlib import suppress
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from dateutil.parser import isoparse
from PIL.ExifTags import IFD, Base

from wearbuddy.sources.photo import open_photo

_FIRST_YEAR = 2001  # a clock that was never set starts in 1904, 1970, 1980 or 2000
_STAMP = re.compile(r"(?<!\d)(20\d\d)\D?(\d\d)\D?(\d\d)(?:\D| at )?(\d\d)\D?(\d\d)\D?(\d\d)")
_GOPRO_IN_LOCAL_TIME = re.compile(r"HD\d|H1\d|H2[01]")  # the firmware of those up to the HERO10
_EXIF_DATES = (
    (Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal),
    (Base.DateTimeDigitized, Base.SubsecTimeDigitized, Base.OffsetTimeDigitized),
)


class Taken(NamedTuple):
    """`wall` is in Unix seconds."""

    wall: float
    by: Literal["the metadata", "the name", "the frame times", "the chapter before"]


def date_of_photo(path: Path, zone: tzinfo | None) -> Taken | None:
    """`zone` is that of a date which states none. None stands for this machine's."""
    with suppress(OSError, ValueError, SyntaxError), open_photo(path) as image:
        tags = image.getexif().get_ifd(IFD.Exif)
        for date_tag, fraction_tag, offset_tag in _EXIF_DATES:
            if moment := _moment_in(str(tags.get(date_tag))):
                fraction = re.match(r"\d*", str(tags.get(fraction_tag)))
                offset = re.match(r"[-+][01]\d:[0-5]\d", str(tags.get(offset_tag)))
                exact = isoparse(f"{moment.isoformat()}.{fraction and fraction[0]}0{offset[0] if offset else ''}")
                return Taken(_wall(exact, zone), "the metadata")
    return _date_in_name(path, zone)


def date_of_video(path: Path, tags: dict[str, str], seconds: float, zone: tzinfo | None) -> Taken | None:
    """When it began. `tags` are the file's, and `seconds` is its length."""
    if (first := first_frame_time(path)) is not None:
        return Taken(first, "the frame times")
    # An iPhone's other date is that of the export.
    if moment := _iso_moment(tags.get("com.apple.quicktime.creationdate", "")):
        return Taken(_wall(moment, zone), "the metadata")
    moment = _iso_moment(tags.get("creation_time", ""))
    if moment is None:
        return _date_in_name(path, zone)
    if _GOPRO_IN_LOCAL_TIME.match(tags.get("firmware", "")):
        moment = moment.replace(tzinfo=None)
    is_dated_by_its_end = "com.android.version" in tags
    return Taken(_wall(moment, zone) - (seconds if is_dated_by_its_end else 0), "the metadata")


def first_frame_time(video: Path) -> float | None:
    """In Unix seconds, from the list of frame times that Pupil Labs' glasses keep beside a video."""
    with suppress(OSError, ValueError, IndexError):
        return float(np.fromfile(video.with_suffix(".time"), "<i8", count=1)[0] / 1e9)
    return None


def _date_in_name(path: Path, zone: tzinfo | None) -> Taken | None:
    moment = _moment_in(path.stem)
    return Taken(_wall(moment, zone), "the name") if moment else None


def _moment_in(text: str) -> datetime | None:
    if match := _STAMP.search(text):
        return _iso_moment("{}-{}-{}T{}:{}:{}".format(*match.groups()))
    return None


def _iso_moment(text: str) -> datetime | None:
    try:
        moment: datetime = isoparse(text)
    except (ValueError, OverflowError):
        return None
    return moment if _FIRST_YEAR <= moment.year < 3000 else None


def _wall(moment: datetime, zone: tzinfo | None) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
