"""Tone-mapping HDR video to the sRGB that the models and screens expect. The constants are ITU-R BT.2100's."""

from functools import cache

import numpy as np

from wearbuddy_models.arrays import Array, Floats

# Transfer characteristics, as FFmpeg numbers them.
PQ = 16
HLG = 18

_LEVELS = 1 << 16
_WHITE_NITS = 203.0  # of a sheet of paper
_HLG_PEAK_NITS = 1000.0
_HLG_GAMMA = 1.2
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
_KNEE = 0.75  # of white. What is brighter is squeezed into the rest of the range.


def tone_mapped(pixels: Array, transfer: int) -> Array:
    """8-bit sRGB, from 16-bit RGB in BT.2020."""
    nits = _pq_nits()[pixels] if transfer == PQ else _hlg_nits(pixels)
    light = np.maximum(nits @ (_BT2020_TO_BT709.T / _WHITE_NITS), 0)
    # All three colours are scaled alike, so that a highlight keeps its hue.
    peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE))
    excess = (peak - _KNEE) / (1 - _KNEE)
    squeezed = _KNEE + (1 - _KNEE) * excess / (1 + excess)
    light *= ((_LEVELS - 1) * squeezed / peak)[..., None]
    encoded: Array = _srgb()[light.astype(np.uint16)]
    return encoded


def _hlg_nits(pixels: Array) -> Array:
    scene = _hlg_scene_light()[pixels]
    gain = _HLG_PEAK_NITS * (scene @ _LUMINANCE) ** (_HLG_GAMMA - 1)
    return scene * gain[..., None]


def _ramp() -> Array:
    return np.linspace(0, 1, _LEVELS)


@cache
def _pq_nits() -> Floats:
    root = _ramp() ** (1 / 78.84375)
    nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    return np.asarray(nits, np.float32)


@cache
def _hlg_scene_light() -> Floats:
    signal = _ramp()
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(signal <= 0.5, signal**2 / 3, bright).astype(np.float32)


@cache
def _srgb() -> Array:
    light = _ramp()
    encoded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.round(255 * encoded).astype(np.uint8)
