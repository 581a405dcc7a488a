"""Gaze recorded beside a video: a plain t,x,y table, a Pupil Core export, or a Pupil Neon recording or export."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from wearbuddy.clock import parse_time
from wearbuddy.errors import InputError
from wearbuddy.files.table import read_table, to_number
from wearbuddy_models.arrays import Array

Point: TypeAlias = tuple[float, float]  # fractions of the frame, from its top left corner

_WINDOW = 0.3  # about one fixation
_CORE_CONFIDENCE = 0.6
_NEON_SCENE = (1600, 1200)
_TIME_COLUMNS = ("t", "time", "timestamp", "seconds", "at")
_NEON_TIME = "timestamp_[ns]"


@dataclass(frozen=True)
class GazeTrack:
    """Rows of stream time, x and y, in order of time. `in_pixels` says that x and y are not fractions."""

    samples: Array
    in_pixels: bool = False

    def at(self, t: float, size: tuple[int, int]) -> Point | None:
        """The median of the samples just before `t`. A track sampled sparsely holds its last point for a second."""
        times = self.samples[:, 0]
        end = np.searchsorted(times, t + 1e-6)
        if not end or t - times[end - 1] > 1:
            return None
        recent = self.samples[np.searchsorted(times, times[end - 1] - _WINDOW) : end, 1:]
        x, y = (np.median(recent, axis=0) / (size if self.in_pixels else 1)).tolist()
        return (x, y) if 0 <= x <= 1 and 0 <= y <= 1 else None


def read_gaze(path: Path) -> GazeTrack:
    if path.is_dir() and (export := next(filter(Path.exists, (path / "gaze.csv", path / "gaze_positions.csv")), None)):
        path = export
    if path.is_dir() or path.suffix in (".raw", ".time"):
        return _track(path, _neon_recording(path if path.is_dir() else path.parent))
    rows = read_table(path, [*_TIME_COLUMNS, "gaze_timestamp", _NEON_TIME], _sample)
    samples, kind = np.array([row[1:] for row in rows]), rows[0][0]
    if kind == "plain":
        coordinates = samples[:, 1:][np.isfinite(samples[:, 1:])]
        return _track(path, samples, in_pixels=bool(len(coordinates)) and np.median(np.abs(coordinates)) > 2)
    samples[:, 0] -= _first_scene_time(path.parent) or samples[:, 0].min()
    return _track(path, samples)


def _track(path: Path, samples: Array, *, in_pixels: bool = False) -> GazeTrack:
    samples = samples[np.isfinite(samples).all(axis=1)]
    if not len(samples):
        raise InputError(f"{path} holds no usable gaze: every sample is blank, uncertain or not worn.")
    return GazeTrack(samples[np.argsort(samples[:, 0], kind="stable")], bool(in_pixels))


def _sample(fields: dict[str, Any]) -> tuple[str, float, float, float]:
    """A blink leaves its coordinates blank, so those are NaN and no error."""

    def number(name: str, default: float = math.nan) -> float:
        return to_number(fields[name], name) if name in fields else default

    if "gaze_timestamp" in fields or "norm_pos_x" in fields:
        x = number("norm_pos_x") if number("confidence", 1) >= _CORE_CONFIDENCE else math.nan
        return "core", number("gaze_timestamp", number("timestamp")), x, 1 - number("norm_pos_y")
    if _NEON_TIME in fields:
        x = number("gaze_x_[px]") if str(fields.get("worn")).lower() not in ("0", "0.0", "0,0", "false") else math.nan
        return "neon", number(_NEON_TIME) / 1e9, x / _NEON_SCENE[0], number("gaze_y_[px]") / _NEON_SCENE[1]
    time = next((fields[name] for name in _TIME_COLUMNS if name in fields), None)
    if time is None:
        raise InputError("there is no time. Each sample needs t, x and y.")
    return "plain", parse_time(time), number("x", number("gaze_x")), number("y", number("gaze_y"))


def _first_scene_time(folder: Path) -> float | None:
    """Both exports list their video's frame times in a file beside the gaze."""
    if not (path := folder / "world_timestamps.csv").exists():
        return None
    core = "#_timestamps_[seconds]"
    times = read_table(
        path,
        [core, _NEON_TIME],
        lambda row: to_number(row[core], core) if core in row else to_number(row.get(_NEON_TIME), _NEON_TIME) / 1e9,
    )
    return times[0]


def _neon_recording(folder: Path) -> Array:
    def joined(stream: str, suffix: str, dtype: str) -> Array:
        parts = sorted(folder.glob(f"{stream} ps*.{suffix}"), key=lambda part: (len(part.name), part.name))
        return np.concatenate([np.empty(0, dtype), *(np.fromfile(part, dtype) for part in parts)])

    times, points, worn = joined("gaze", "time", "<i8"), joined("gaze", "raw", "<f4"), joined("worn", "raw", "u1")
    count = min(len(times), len(points) // 2)
    if not count:
        raise InputError(f"{folder} is not a Neon recording: it needs 'gaze ps1.raw' and 'gaze ps1.time'.")
    scene = joined("Neon Scene Camera v1", "time", "<i8")
    samples = np.column_stack(
        [(times[:count] - (scene if len(scene) else times)[0]) / 1e9, points[: 2 * count].reshape(-1, 2) / _NEON_SCENE]
    )
    samples[np.flatnonzero(worn[:count] == 0)] = np.nan
    return samples
