"""Gaze recorded beside a video: a plain t,x,y table, a Pupil Core export, or a Pupil Neon recording or export."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from wearbuddy.clock import parse_time
from wearbuddy.errors import InputError
from wearbuddy.files.table import read_table, to_number
from wearbuddy_models.arrays import Array

Point: TypeAlias = tuple[float, float]  # fractions of the frame, from its top left corner

_WINDOW = 0.3  # seconds: about one fixation
_HOLD_SECONDS = 1
_LARGEST_FRACTION = 2  # a table whose typical coordinate is larger is in pixels
_CORE_CONFIDENCE = 0.6
_NEON_SCENE = (1600, 1200)
_NEON_NOT_WORN = ("0", "0.0", "0,0", "false")
_EXPORT_NAMES = ("gaze.csv", "gaze_positions.csv")
_TIME_COLUMNS = ("t", "time", "timestamp", "seconds", "at")
_NEON_TIME = "timestamp_[ns]"
_CORE_SCENE_TIME = "#_timestamps_[seconds]"


@dataclass(frozen=True)
class GazeTrack:
    """Where the wearer looked during a recording.

    `samples` has rows of stream time, x and y, in order of time. `in_pixels` says that x and y are not fractions.
    """

    samples: Array
    in_pixels: bool = False

    def at(self, t: float, size: tuple[int, int]) -> Point | None:
        """Where the wearer looked at `t`, in a frame of `size`. None if that is unknown, or outside the frame.

        It is the median of the samples just before `t`. A track sampled sparsely holds its last point for a second.
        """
        times = self.samples[:, 0]
        end = np.searchsorted(times, t + 1e-6)  # a sample at `t` itself counts
        if not end:
            return None
        latest = times[end - 1]
        if t - latest > _HOLD_SECONDS:
            return None
        start = np.searchsorted(times, latest - _WINDOW)
        median = np.median(self.samples[start:end, 1:], axis=0)
        scale = size if self.in_pixels else 1
        x, y = (median / scale).tolist()
        in_frame = 0 <= x <= 1 and 0 <= y <= 1
        return (x, y) if in_frame else None


class _Sample(NamedTuple):
    kind: str  # of table: "plain", "core" or "neon"
    t: float
    x: float
    y: float


def read_gaze(path: Path) -> GazeTrack:
    """Reads gaze from a table, from a folder that holds an export, or from a Neon recording's folder or files."""
    if path.is_dir():
        path = _export_in(path) or path
    if path.is_dir():
        return _track(path, _neon_recording(path))
    if path.suffix in (".raw", ".time"):
        return _track(path, _neon_recording(path.parent))
    rows = read_table(path, [*_TIME_COLUMNS, "gaze_timestamp", _NEON_TIME], _sample)
    samples = np.array([(row.t, row.x, row.y) for row in rows])
    if rows[0].kind == "plain":
        return _track(path, samples, in_pixels=_are_pixels(samples[:, 1:]))
    # An export's times are on the tracker's own clock, and stream time starts with the video.
    samples[:, 0] -= _first_scene_time(path.parent) or samples[:, 0].min()
    return _track(path, samples)


def _export_in(folder: Path) -> Path | None:
    for name in _EXPORT_NAMES:
        if (folder / name).exists():
            return folder / name
    return None


def _are_pixels(coordinates: Array) -> bool:
    known = coordinates[np.isfinite(coordinates)]
    if not len(known):
        return False
    return bool(np.median(np.abs(known)) > _LARGEST_FRACTION)


def _track(path: Path, samples: Array, *, in_pixels: bool = False) -> GazeTrack:
    """The track of those samples that are complete, put in order of time."""
    samples = samples[np.isfinite(samples).all(axis=1)]
    if not len(samples):
        raise InputError(f"{path} holds no usable gaze: every sample is blank, uncertain or not worn.")
    order = np.argsort(samples[:, 0], kind="stable")
    return GazeTrack(samples[order], in_pixels)


def _sample(fields: dict[str, Any]) -> _Sample:
    """Reads one row of any kind of table. A blink leaves its coordinates blank, so those are NaN and no error."""
    if "gaze_timestamp" in fields or "norm_pos_x" in fields:
        return _core_sample(fields)
    if _NEON_TIME in fields:
        return _neon_sample(fields)
    return _plain_sample(fields)


def _core_sample(fields: dict[str, Any]) -> _Sample:
    is_certain = _number(fields, "confidence", default=1) >= _CORE_CONFIDENCE
    x = _number(fields, "norm_pos_x") if is_certain else math.nan
    t = _number(fields, "gaze_timestamp", default=_number(fields, "timestamp"))
    y = 1 - _number(fields, "norm_pos_y")  # Core measures from the bottom
    return _Sample("core", t, x, y)


def _neon_sample(fields: dict[str, Any]) -> _Sample:
    is_worn = str(fields.get("worn")).lower() not in _NEON_NOT_WORN
    x = _number(fields, "gaze_x_[px]") if is_worn else math.nan
    t = _number(fields, _NEON_TIME) / 1e9
    y = _number(fields, "gaze_y_[px]")
    width, height = _NEON_SCENE
    return _Sample("neon", t, x / width, y / height)


def _plain_sample(fields: dict[str, Any]) -> _Sample:
    time = next((fields[name] for name in _TIME_COLUMNS if name in fields), None)
    if time is None:
        raise InputError("there is no time. Each sample needs t, x and y.")
    t = parse_time(time)
    x = _number(fields, "x", default=_number(fields, "gaze_x"))
    y = _number(fields, "y", default=_number(fields, "gaze_y"))
    return _Sample("plain", t, x, y)


def _number(fields: dict[str, Any], name: str, default: float = math.nan) -> float:
    return to_number(fields[name], name) if name in fields else default


def _first_scene_time(folder: Path) -> float | None:
    """When the video starts, on the tracker's clock. Both exports list its frame times in a file beside the gaze."""
    path = folder / "world_timestamps.csv"
    if not path.exists():
        return None
    times = read_table(path, [_CORE_SCENE_TIME, _NEON_TIME], _scene_seconds)
    return times[0]


def _scene_seconds(fields: dict[str, Any]) -> float:
    if _CORE_SCENE_TIME in fields:
        return to_number(fields[_CORE_SCENE_TIME], _CORE_SCENE_TIME)
    return to_number(fields.get(_NEON_TIME), _NEON_TIME) / 1e9


def _neon_recording(folder: Path) -> Array:
    """Rows of stream time, x and y from Neon's binary files. A row is NaN where the glasses were not worn."""
    times = _neon_stream(folder, "gaze", "time", "<i8")  # nanoseconds
    points = _neon_stream(folder, "gaze", "raw", "<f4")  # x and y in turn, in pixels
    worn = _neon_stream(folder, "worn", "raw", "u1")
    count = min(len(times), len(points) // 2)
    if not count:
        raise InputError(f"{folder} is not a Neon recording: it needs 'gaze ps1.raw' and 'gaze ps1.time'.")
    scene_times = _neon_stream(folder, "Neon Scene Camera v1", "time", "<i8")
    origin = scene_times[0] if len(scene_times) else times[0]
    seconds = (times[:count] - origin) / 1e9
    fractions = points[: 2 * count].reshape(-1, 2) / _NEON_SCENE
    samples = np.column_stack([seconds, fractions])
    samples[np.flatnonzero(worn[:count] == 0)] = np.nan
    return samples


def _neon_stream(folder: Path, stream: str, suffix: str, dtype: str) -> Array:
    """Joins the numbered parts of one stream, with ps2 before ps10. Empty if there are none."""
    parts = sorted(folder.glob(f"{stream} ps*.{suffix}"), key=lambda part: (len(part.name), part.name))
    arrays = [np.fromfile(part, dtype) for part in parts]
    return np.concatenate([np.empty(0, dtype), *arrays])
