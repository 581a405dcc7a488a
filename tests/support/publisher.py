"""A camera that sends ten orange frames a second to a URL, and tries again until it is let in."""

import argparse
import itertools
import time
from contextlib import suppress

import av
import numpy as np

COLOUR = (200, 100, 50)


def publish(arguments):
    with av.open(arguments.url, "w", format=arguments.form) as container:
        video = container.add_stream("libx264", rate=10, options={"tune": "zerolatency", "g": "5"})
        video.width, video.height = 96, 64
        audio = container.add_stream("aac", rate=16000, layout="mono") if arguments.sound else None
        began = time.monotonic()
        for number in itertools.count(step=arguments.step):
            time.sleep(max(0, began + number / 10 - time.monotonic()))
            frame = av.VideoFrame.from_ndarray(np.full((64, 96, 3), COLOUR, np.uint8))
            frame.pts = 10 * arguments.first_second + number
            container.mux(video.encode(frame))
            if audio:
                sound = av.AudioFrame.from_ndarray(np.sin(np.arange(1600, dtype="f4"))[None] / 2, "fltp", "mono")
                sound.sample_rate, sound.pts = 16000, 1600 * frame.pts
                container.mux(audio.encode(sound))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("url")
    parser.add_argument("form")
    parser.add_argument("--sound", action="store_true")
    parser.add_argument("--first-second", type=int, default=0)
    parser.add_argument("--step", type=int, default=1, help="tenths of a second between frames")
    while True:
        with suppress(av.FFmpegError):
            publish(parser.parse_args())
        time.sleep(0.2)
