"""A Jetson's CSI camera, through Argus and GStreamer."""

import re
from pathlib import Path

from wearbuddy.errors import InputError
from wearbuddy.sources.frame import kept_size
from wearbuddy.sources.gstreamer import GStreamer
from wearbuddy.sources.source import Source
from wearbuddy_models.board import read_system_file

DEVICES = Path("/sys/class/video4linux")

_ADDRESS = re.compile(r"csi(?::/*(\d+)(?:/([1-9]\d{2,3})x([1-9]\d{2,3})(?:@([1-9]\d{0,2}))?)?)?", re.IGNORECASE)
_WHOLE_IMX219 = (1640, 1232)  # its 1080p is a crop, of less than half the lens's view
_FULL_HD = (1920, 1080)
_ROW_MULTIPLE = 8  # GStreamer pads any other width, which YUV4MPEG cannot say


class CsiCamera(GStreamer):
    @classmethod
    def parse(cls, text: str, *, loop: bool) -> Source:
        address = _ADDRESS.fullmatch(text)
        if not address:
            raise InputError("A CSI camera is named by its number and maybe a mode: csi://0, or csi://0/1920x1080@30.")
        sensor = int(address[1] or 0)
        width, height = (int(address[2]), int(address[3])) if address[2] else _usual_mode(sensor)
        kept_width, kept_height = kept_size(width, height)
        # nvvidconv scales and converts in hardware: on the CPU that costs more than the encoder.
        pipeline = (
            f"nvarguscamerasrc sensor-id={sensor} "
            f"! video/x-raw(memory:NVMM),width={width},height={height},framerate={address[4] or 30}/1,format=NV12 "
            "! nvvidconv "
            f"! video/x-raw,width={kept_width - kept_width % _ROW_MULTIPLE},height={kept_height - kept_height % 2},"
            "format=I420"
        )
        return super().parse(pipeline, loop=loop)


def _usual_mode(sensor: int) -> tuple[int, int]:
    """The IMX219, which most dev kits have, unless the driver names another sensor."""
    names = [read_system_file(path) for path in sorted(DEVICES.glob("video*/name"))]
    sensors = [name for name in names if name.startswith("vi-output")]
    is_another = sensor < len(sensors) and "imx219" not in sensors[sensor]
    return _FULL_HD if is_another else _WHOLE_IMX219
