"""Sight through libmtmd, for any GGUF with its mmproj. Each picture is encoded once, and replayed after that."""

import ctypes
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np
from llama_cpp import mtmd_cpp as mtmd
from PIL import Image

from wearbuddy_models.arrays import Array
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import ModelError
from wearbuddy_models.llama.context import BATCH, Context, forward_log
from wearbuddy_models.llama.sight import Size
from wearbuddy_models.prompt import Picture

_MAX_SIDE = 512  # about 250 tokens for Qwen; larger pictures are tiled or cost more
_CACHE_BYTES = 96 << 20


@dataclass
class _Seen:
    """A picture's chunks: the model's own markers, and the image or its tiles. `rows` fills as they are encoded."""

    chunks: Any
    pixel_bytes: int
    rows: dict[int, Array] = field(default_factory=dict)

    @property
    def bytes(self) -> int:
        return self.pixel_bytes + sum(rows.nbytes for rows in self.rows.values())


class Mtmd:
    def __init__(self, context: Context, mmproj: Path, image: Callable[[Picture], Image.Image], threads: int) -> None:
        mtmd.mtmd_helper_log_set(forward_log, ctypes.c_void_p())
        params = mtmd.mtmd_context_params_default()
        params.use_gpu, params.n_threads, params.warmup, params.print_timings = context.on_gpu, threads, False, False
        self._encoder: Any = mtmd.mtmd_init_from_file(bytes(mmproj), context.handles[0], params)
        if not self._encoder:
            raise ModelError(f"{mmproj} is not this model's vision projector. Run with --verbose for the reason.")
        self._context, self._image = context, image
        self._seen: OrderedDict[Picture, _Seen] = OrderedDict()

    def size(self, picture: Picture) -> Size:
        chunks = self._look(picture).chunks
        return Size(mtmd.mtmd_helper_get_n_tokens(chunks), mtmd.mtmd_helper_get_n_pos(chunks))

    def feed(self, sequence: int, position: int, picture: Picture, cancel: Cancellation) -> None:
        seen = self._look(picture)
        for number in range(mtmd.mtmd_input_chunks_size(seen.chunks)):
            chunk: Any = mtmd.mtmd_input_chunks_get(seen.chunks, number)
            if mtmd.mtmd_input_chunk_get_type(chunk) == mtmd.MTMD_INPUT_CHUNK_TYPE_TEXT:
                count = ctypes.c_size_t()
                tokens: Any = mtmd.mtmd_input_chunk_get_tokens_text(chunk, ctypes.pointer(count))
                self._context.decode_tokens(sequence, position, tokens[: count.value], cancel)
            else:
                if number not in seen.rows:
                    cancel.check()
                    seen.rows[number] = self._encode(chunk)
                self._context.abortable(partial(self._replay, chunk, seen.rows[number], sequence, position), cancel)
            position += mtmd.mtmd_input_chunk_get_n_pos(chunk)

    def overview(self, picture: Picture) -> Array:
        """The tokens of the picture's last image chunk, which shows all of it where the others are tiles."""
        chunks = self._look(picture).chunks
        parts: list[Any] = [mtmd.mtmd_input_chunks_get(chunks, n) for n in range(mtmd.mtmd_input_chunks_size(chunks))]
        return self._encode(
            [p for p in parts if mtmd.mtmd_input_chunk_get_type(p) != mtmd.MTMD_INPUT_CHUNK_TYPE_TEXT][-1]
        )

    def wipe(self) -> None:
        while self._seen:
            self._drop_oldest()

    def close(self) -> None:
        self.wipe()
        if self._encoder:
            mtmd.mtmd_free(self._encoder)
            self._encoder = None

    def _look(self, picture: Picture) -> _Seen:
        if picture not in self._seen:
            while sum(seen.bytes for seen in self._seen.values()) > _CACHE_BYTES:
                self._drop_oldest()
            image = self._image(picture).convert("RGB")
            image.thumbnail((_MAX_SIDE, _MAX_SIDE))
            bitmap: Any = mtmd.mtmd_bitmap_init(*image.size, np.ctypeslib.as_ctypes(np.array(image).ravel()))
            chunks: Any = mtmd.mtmd_input_chunks_init()
            marker = mtmd.mtmd_default_marker()  # alone: no user's text passes through libmtmd's parser
            text: Any = mtmd.mtmd_input_text(marker, len(marker), False, True)
            status = mtmd.mtmd_tokenize(self._encoder, chunks, text, (mtmd.mtmd_bitmap_p_ctypes * 1)(bitmap), 1)
            mtmd.mtmd_bitmap_free(bitmap)
            if status:
                mtmd.mtmd_input_chunks_free(chunks)
                raise ModelError(f"libmtmd cannot prepare a picture of {image.width} x {image.height}.")
            self._seen[picture] = _Seen(chunks, 12 * _MAX_SIDE**2)
        self._seen.move_to_end(picture)
        return self._seen[picture]

    def _encode(self, chunk: Any) -> Array:
        if mtmd.mtmd_encode_chunk(self._encoder, chunk):
            raise ModelError("libmtmd failed to encode a picture. Run with --verbose for its reason.")
        shape = mtmd.mtmd_input_chunk_get_n_tokens(chunk), self._context.width
        output: Any = mtmd.mtmd_get_output_embd(self._encoder)
        rows: Array = np.ctypeslib.as_array(output, shape).copy()
        if not np.isfinite(rows).all():
            raise ModelError("The vision projector gave values that are not finite.")
        return rows

    def _replay(self, chunk: Any, rows: Array, sequence: int, position: int) -> int:
        """The helper knows each model's positions, M-RoPE's included."""
        decode: Any = mtmd.mtmd_helper_decode_image_chunk
        data, after = rows.ctypes.data_as(ctypes.POINTER(ctypes.c_float)), ctypes.pointer(llama_cpp.llama_pos())
        no_callback = decode.argtypes[8]()
        return int(
            decode(
                self._encoder,
                self._context.handles[1],
                chunk,
                data,
                position,
                sequence,
                BATCH,
                after,
                no_callback,
                None,
            )
        )

    def _drop_oldest(self) -> None:
        _, seen = self._seen.popitem(last=False)
        for rows in seen.rows.values():
            rows.fill(0)
        mtmd.mtmd_input_chunks_free(seen.chunks)
