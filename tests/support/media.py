"""Media that tests generate, and the development data that some also use."""

from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

DEVELOPMENT_DATA = Path(__file__).parents[3] / "shared" / "data"


def development_file(name):
    if not (DEVELOPMENT_DATA / name).exists():
        pytest.skip(f"the development data is not beside this checkout ({name})")
    return DEVELOPMENT_DATA / name


def scene(seed, size=(96, 64)):
    """Sharp blocks around a colour of the seed's own."""
    random = np.random.default_rng(seed)
    blocks = random.integers(0, 176, 3) + random.integers(0, 80, (8, 12, 3))
    return Image.fromarray(blocks.astype(np.uint8)).resize(size, Image.Resampling.NEAREST)


def write_video(path, images, rate=4, codec="mpeg4", options=None, prepare=None, tags=None):
    with av.open(f"file:{path}", "w", options=options or {}) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, rate=rate)
        stream.width, stream.height = images[0].size
        stream.bit_rate = 1_000_000
        if prepare:
            prepare(stream)
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())
    return path


def write_scenes(path, seconds, each=5, **options):
    """A new scene every `each` seconds, at 4 frames a second."""
    return write_video(path, [scene(step // (4 * each)) for step in range(4 * seconds)], **options)


def write_photo(path, seed, date=None, offset=None):
    exif = Image.Exif()
    tags = {0x9003: date, 0x9011: offset}
    exif.get_ifd(0x8769).update({tag: value for tag, value in tags.items() if value})
    path.parent.mkdir(parents=True, exist_ok=True)
    scene(seed).save(path, exif=exif, quality=95)
    return path


def difference(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()
