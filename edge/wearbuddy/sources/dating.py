"""When a photo or a video was taken, by its own word."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from dateutil.parser import isoparse
from PIL.ExifTags import IFD, Base

from wearbuddy.sources import photo

_FIRST_YEAR = 2001  # a clock that was never set starts in 1970, 1980 or 2000
_STAMP = re.compile(
    r"(?<!\d)(?P<year>19[789]\d|20\d\d)\D?(?P<month>\d\d)\D?(?P<day>\d\d)(?:\D| at )?"
    r"(?P<hour>\d\d|\d(?=\D))\D?(?P<minute>\d\d)\D?(?P<second>\d\d)(?:\s(?P<half>[AP]M)|(?P<offset>Z|\+\d\d:?\d\d)\b)?"
)
_NAMED_IN_UTC = "PXL_"
_NAME_SLACK_SECONDS = 5
_GOPRO_IN_LOCAL_TIME = re.compile(r"HD\d|H1\d|H2[01]")  # the firmware of those up to the HERO10
_EXIF_DATES = (
    (Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal),
    (Base.DateTimeDigitized, Base.SubsecTimeDigitized, Base.OffsetTimeDigitized),
    (Base.DateTime, Base.SubsecTime, Base.OffsetTime),
)


class Taken(NamedTuple):
    """`wall` is in Unix seconds."""

    wall: float
    by: Literal["the metadata", "the name", "the frame times", "the chapter before"]


@dataclass(frozen=True)
class Dater:
    """`zone` is that of a date which states none. None stands for this machine's."""

    zone: tzinfo | None = None
    takes_unset_clocks: bool = False  # whose dates still show how far apart two files are

    def of_photo(self, path: Path) -> Taken | None:
        with suppress(*photo.ERRORS), photo.open_photo(path) as image:
            exif = image.getexif()
            tags = dict(exif) | exif.get_ifd(IFD.Exif)
            for date_tag, fraction_tag, offset_tag in _EXIF_DATES:
                offset = re.match(r"[-+][01]\d:[0-5]\d", str(tags.get(offset_tag)))
                if moment := self._moment_in(str(tags.get(date_tag)), offset[0] if offset else ""):
                    fraction = re.match(r"\d+", str(tags.get(fraction_tag)))
                    return Taken(self._wall(moment) + float(f"0.{fraction[0] if fraction else 0}"), "the metadata")
        return self._by_name(path)

    def of_video(self, path: Path, tags: dict[str, str], seconds: float) -> Taken | None:
        """When it began. `tags` are the file's, and `seconds` is its length."""
        if (first := first_frame_time(path)) is not None:
            return Taken(first, "the frame times")
        # An iPhone's other date is that of the export.
        if moment := self._iso_moment(tags.get("com.apple.quicktime.creationdate", "")):
            return Taken(self._wall(moment), "the metadata")
        moment = self._iso_moment(tags.get("creation_time", ""))
        if moment is None:
            return self._by_name(path)
        if "com.android.version" in tags:  # which dates a video by its end
            return Taken(self._wall(moment) - seconds, "the metadata")
        # The format calls it UTC, but many cameras know only local time. Their files' names then give the same hour.
        as_local = moment.replace(tzinfo=None)
        named = self._by_name(path)
        if named and abs(self._wall(as_local) - named.wall) <= seconds + _NAME_SLACK_SECONDS:
            return named
        is_local = _GOPRO_IN_LOCAL_TIME.match(tags.get("firmware", ""))
        return Taken(self._wall(as_local if is_local else moment), "the metadata")

    def _by_name(self, path: Path) -> Taken | None:
        moment = self._moment_in(path.stem, "Z" if path.stem.startswith(_NAMED_IN_UTC) else "")
        return Taken(self._wall(moment), "the name") if moment else None

    def _moment_in(self, text: str, usual_offset: str) -> datetime | None:
        match = _STAMP.search(text)
        if not match:
            return None
        hour = int(match["hour"])
        if match["half"]:
            hour = hour % 12 + (12 if match["half"] == "PM" else 0)
        day = "-".join(match.group("year", "month", "day"))
        return self._iso_moment(f"{day}T{hour:02}:{match['minute']}:{match['second']}{match['offset'] or usual_offset}")

    def _iso_moment(self, text: str) -> datetime | None:
        try:
            moment: datetime = isoparse(text)
        except (ValueError, OverflowError):
            return None
        first_year = 1970 if self.takes_unset_clocks else _FIRST_YEAR
        return moment if first_year <= moment.year < 3000 else None

    def _wall(self, moment: datetime) -> float:
        return (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).timestamp()


def first_frame_time(video: Path) -> float | None:
    """In Unix seconds, from the list of frame times that Pupil Labs' glasses keep beside a video."""
    with suppress(OSError, ValueError, IndexError):
        return float(np.fromfile(video.with_suffix(".time"), "<i8", count=1)[0] / 1e9)
    return None
