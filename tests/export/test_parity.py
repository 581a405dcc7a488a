"""The exported models against transformers, on real photos."""

import os
from contextlib import closing

import llama_cpp
import numpy as np
import pytest
from llama_cpp import mtmd_cpp

from wearbuddy_export.checkpoint import fetch
from wearbuddy_export.writer import export_bundle
from wearbuddy_models.arrays import unit
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.encoders import IndexEncoder, Placement, VisionTower
from wearbuddy_models.llama.model import LlamaModel
from wearbuddy_models.prompt import Picture, chat
from wearbuddy_tools.demo import sample_photo

pytestmark = pytest.mark.models

PHOTOS = [sample_photo(name) for name in ("coffee", "chelsea", "astronaut")]
PHRASES = ["my keys", "A cup of coffee, on a SAUCER!", "où est le café n° 4599?"]
QUESTION = "What's in this picture?  Café, 4599 times"
FLOORS = {"fp32": 0.9999, "int8": 0.98}


@pytest.fixture(scope="module")
def transformers():
    if os.environ.get("CI"):
        import transformers
    else:
        transformers = pytest.importorskip("transformers", reason="the parity extra is not installed")
    import torch

    with torch.no_grad():
        yield transformers


def cosines(ours, reference):
    return (unit(np.asarray(ours)) * unit(np.asarray(reference))).sum(axis=-1)


def test_the_index_encoder(real_bundle, transformers):
    folder = fetch(real_bundle.manifest.index.source.name).folder
    tokenizer = transformers.AutoTokenizer.from_pretrained(real_bundle.manifest.index.source.name)
    ids = tokenizer(PHRASES, padding="max_length", return_tensors="pt").input_ids
    pixels = transformers.SiglipImageProcessorPil.from_pretrained(folder)(PHOTOS, return_tensors="pt").pixel_values
    reference = transformers.SiglipModel.from_pretrained(folder)(input_ids=ids, pixel_values=pixels)
    for precision, floor in FLOORS.items():
        encoder = IndexEncoder(real_bundle, Placement("cpu", 2, precision))
        assert [encoder.token_ids(phrase) for phrase in PHRASES] == ids.tolist()
        images = [encoder.embed_pixels(encoder.resize(photo))[0] for photo in PHOTOS]
        assert cosines(images, reference.image_embeds).min() >= floor
        assert cosines([encoder.embed_text(phrase) for phrase in PHRASES], reference.text_embeds).min() >= floor


@pytest.fixture(params=["default", "256M sibling"])
def bundle(request, real_bundle, tiny_checkpoints, tmp_path):
    if request.param == "default":
        return real_bundle
    return export_bundle(tiny_checkpoints[0], "HuggingFaceTB/SmolVLM-256M-Instruct", tmp_path / "sibling", print)


def test_the_language_model(bundle, transformers):
    language = bundle.manifest.language
    folder = fetch(language.source.name).folder
    reference = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype="float32")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    processor = transformers.Idefics3ImageProcessorPil.from_pretrained(
        folder, do_image_splitting=False, do_resize=False
    )
    template = fetch(language.source.name).json("chat_template.json")["chat_template"]
    message = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": QUESTION}]}]
    text = tokenizer.apply_chat_template(message, chat_template=template, add_generation_prompt=True, tokenize=False)
    frame = f"<fake_token_around_image><global-img>{'<image>' * language.tokens_per_picture}<fake_token_around_image>"
    ids = tokenizer(text.replace("<image>", frame), return_tensors="pt").input_ids

    towers = {precision: VisionTower(bundle, Placement("cpu", 2, precision)) for precision in FLOORS}
    tokens = {
        precision: [tower.encode(photo, Cancellation()) for photo in PHOTOS] for precision, tower in towers.items()
    }
    weights = bundle.path(language.weights["F16"])
    with closing(LlamaModel(weights, language, lambda picture, _: tokens["fp32"][picture.frame], threads=2)) as model:
        layout = model.lay_out(chat(Picture(0), QUESTION))
        placeholders = [reference.config.image_token_id] * language.tokens_per_picture
        assert [*layout.prefix[0], *placeholders, *layout.tail] == ids[0].tolist()
        for number, photo in enumerate(PHOTOS):
            expected = reference(input_ids=ids, pixel_values=processor([photo], return_tensors="pt").pixel_values)
            for precision, floor in FLOORS.items():
                assert cosines(tokens[precision][number], expected.image_hidden_states[0]).mean() >= floor
            first = next(model.generate(chat(Picture(number), QUESTION), 1, Cancellation()))
            assert first == tokenizer.decode(expected.logits[0, -1].argmax())


def test_stock_llama_cpp_gets_the_same_visual_tokens_from_the_mmproj(real_bundle):
    language = real_bundle.manifest.language
    photo = PHOTOS[0].resize((language.preprocessing.size,) * 2)
    weights = bytes(real_bundle.path(language.weights["Q4_K_M"]))
    model = llama_cpp.llama_model_load_from_file(weights, llama_cpp.llama_model_default_params())
    params = mtmd_cpp.mtmd_context_params_default()
    params.n_threads, params.warmup = 2, False
    context = mtmd_cpp.mtmd_init_from_file(bytes(real_bundle.path(language.mmproj)), model, params)
    chunks = mtmd_cpp.mtmd_input_chunks_init()
    bitmap = mtmd_cpp.mtmd_bitmap_init(*photo.size, np.ctypeslib.as_ctypes(np.array(photo).ravel()))
    marker = mtmd_cpp.mtmd_default_marker()
    text = mtmd_cpp.mtmd_input_text(marker, len(marker), False, True)
    assert mtmd_cpp.mtmd_tokenize(context, chunks, text, (mtmd_cpp.mtmd_bitmap_p_ctypes * 1)(bitmap), 1) == 0
    parts = [mtmd_cpp.mtmd_input_chunks_get(chunks, n) for n in range(mtmd_cpp.mtmd_input_chunks_size(chunks))]
    image = [
        part for part in parts if mtmd_cpp.mtmd_input_chunk_get_type(part) == mtmd_cpp.MTMD_INPUT_CHUNK_TYPE_IMAGE
    ][-1]
    assert mtmd_cpp.mtmd_encode_chunk(context, image) == 0
    theirs = np.ctypeslib.as_array(
        mtmd_cpp.mtmd_get_output_embd(context), (language.tokens_per_picture, language.width)
    )
    ours = VisionTower(real_bundle, Placement("cpu", 2, "fp32")).encode(photo, Cancellation())
    assert cosines(ours, theirs).mean() > 0.999
    mtmd_cpp.mtmd_free(context)
    llama_cpp.llama_model_free(model)
