"""Project Aria's VRS recordings, read with its makers' library: the colour camera, the sound, and where gaze lands."""

import os
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image

from wearbuddy.errors import InputError
from wearbuddy.sources.dating import Taken
from wearbuddy.sources.frame import Frame
from wearbuddy.sources.photo import shrink
from wearbuddy.sources.sound import Mixer
from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.errors import NotInstalled

SUFFIX = ".vrs"
_CAMERA = "camera-rgb"
_FIRST_DATE = 1.5e9  # Unix seconds. Glasses whose clock was never set count from 1970.


def is_vrs(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


@contextmanager
def _quiet() -> Iterator[None]:
    """The library writes dozens of lines for each file, some of them to stdout, and has no switch for that."""
    sys.stdout.flush()
    sys.stderr.flush()
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        with Path(os.devnull).open("wb") as nowhere:
            for descriptor in saved:
                os.dup2(nowhere.fileno(), descriptor)
            yield
    finally:
        for descriptor, copy in saved.items():
            os.dup2(copy, descriptor)
            os.close(copy)


class AriaFile:
    """A VRS file as a recording. `origin` is the time of its first frame, in seconds on the glasses' own clock."""

    started = None

    def __init__(self, path: Path) -> None:
        try:
            from projectaria_tools import core
        except ImportError as error:
            raise NotInstalled(f"{path} needs the aria extra. Run `make install EXTRAS=aria`.") from error
        self.path = path
        self._core = core
        with self._reading():
            self._provider = core.data_provider.create_vrs_data_provider(str(path))
            if self._provider is None:
                raise InputError(f"{path} cannot be read as a VRS file. It is damaged, or is something else.")
            self._camera = self._stream(_CAMERA)
            clock = core.sensor_data.TimeDomain.DEVICE_TIME
            stamps = self._provider.get_timestamps_ns(self._camera, clock) if self._camera else []
            if not stamps:
                raise InputError(f"{path} has no frames from the colour camera.")
            self._is_on_its_side = self._provider.get_device_version() == core.calibration.DeviceVersion.Gen1
            began = self._provider.get_metadata().start_time_epoch_sec
        self.taken = Taken(began, "the metadata") if began > _FIRST_DATE else None
        self.origin: float = stamps[0] / 1e9
        self._times = (np.array(stamps) - stamps[0]) / 1e9
        self.seconds = float(self._times[-1] + np.diff(self._times[-2:]).sum())

    def frames(self, fps: float, moments: Iterable[float] = ()) -> Iterator[Frame]:
        _, firsts = np.unique(np.floor(self._times * fps + 1e-6), return_index=True)
        on_screen = np.searchsorted(self._times, list(moments), side="right") - 1
        size = self._picture(0).size
        for index in np.union1d(firsts, on_screen).tolist():
            yield Frame(float(self._times[index]), size, partial(self._kept_picture, index))

    def surely_reaches(self, t: float) -> bool:
        return t <= self.seconds

    def sound(self) -> Generator[tuple[float | None, Floats], None, None]:
        """Pieces from the first microphone, each with its stream time."""
        microphones = self._stream("mic")
        if not microphones:
            return
        form = self._provider.get_audio_configuration(microphones)
        mixer = Mixer()
        for index in range(self._provider.get_num_data(microphones)):
            with self._reading():
                block, record = self._provider.get_audio_data_by_index(microphones, index)
            first = np.array([block.data[:: form.num_channels]], np.float32) / np.float32(block.max_amplitude)
            frame = av.AudioFrame.from_ndarray(first, "flt", "mono")
            frame.sample_rate = form.sample_rate
            for samples in mixer.resample(frame):
                yield record.capture_timestamps_ns[0] / 1e9 - self.origin, samples

    def project(self, angles: Array, size: tuple[int, int]) -> Array:
        """Where a yaw and a pitch land, at a metre, by the file's own calibration. It is NaN outside the lens."""
        with self._reading():
            device = self._provider.get_device_calibration()
            camera = device.get_camera_calib(_CAMERA)
            to_camera = device.get_transform_device_sensor(_CAMERA, True).inverse() @ device.get_transform_device_cpf()
            pixel = camera.project(to_camera @ self._core.mps.get_eyegaze_point_at_depth(*angles, 1.0))
        if pixel is None:
            return np.full(2, np.nan)
        x, y = pixel / camera.get_image_size()
        return np.array([1 - y, x] if self._is_on_its_side else [x, y])

    def _stream(self, label: str) -> Any:
        with _quiet():
            labels = {self._provider.get_label_from_stream_id(each): each for each in self._provider.get_all_streams()}
        return labels.get(label)

    def _picture(self, index: int) -> Image.Image:
        with self._reading():
            pixels, _ = self._provider.get_image_data_by_index(self._camera, index)
            image = Image.fromarray(pixels.to_numpy_array()).convert("RGB")
        return image.transpose(Image.Transpose.ROTATE_270) if self._is_on_its_side else image

    def _kept_picture(self, index: int) -> Image.Image:
        return shrink(self._picture(index))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with _quiet():
                yield
        except (RuntimeError, AttributeError, TypeError) as error:  # what it lacks, the library gives as None
            raise InputError(f"{self.path} cannot be read as Aria's recording: {error}") from error
