"""A bundle is exported, mended, checked and proved part by part."""

import json
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import llama_cpp
import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto

from support import tiny_models
from support.bundles import hash_again, spoil
from support.media import scene
from support.output import records
from wearbuddy import Buddy, Settings, WearbuddyError
from wearbuddy.runtime.loading import load_bundle
from wearbuddy_export import parts
from wearbuddy_export.graph import Graph, SharedWeights
from wearbuddy_export.halving import write_halved
from wearbuddy_export.parity import prove
from wearbuddy_export.writer import export_bundle
from wearbuddy_models import bundle as bundles
from wearbuddy_models.bundle import Bundle, Contents
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.references import validate
from wearbuddy_models.runner_choice import RunnerChoice


@pytest.fixture
def copy(finding_bundle, tmp_path):
    return Path(shutil.copytree(finding_bundle.folder, tmp_path / "copy"))


def dates(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.iterdir()}


def rewritten(folder, before):
    return {name for name, date in dates(folder).items() if date != before.get(name)} - {"manifest.json"}


def test_only_the_model_that_changed_is_exported_again(cli, copy, tmp_path, monkeypatch):
    monkeypatch.delenv("WEARBUDDY_FINDING_MODEL")  # its default does not replace the bundle's own
    index = tiny_models.siglip(tmp_path / "another", 7)
    export = ["export", "--json", "--for", "cpu", "--out", copy, "--index-model", index]
    before = dates(copy)
    held = Bundle.open(copy).manifest
    (record,) = records(cli(*export))
    after = Bundle.open(copy).manifest
    assert rewritten(copy, before) == after.index.file_names
    assert (after.language, after.finding, after.index.source.name) == (held.language, held.finding, "another")
    assert [row["problem"] for row in record["parts"]] == [""] * 13  # so the others have kept their references

    def update():
        before = dates(copy)
        export_bundle(str(index), "smolvlm", copy, print, update=True)
        return rewritten(copy, before)

    assert update() == set()
    shutil.rmtree(index)
    tiny_models.siglip(index, 8)  # trained further, under the same name
    assert update() == after.index.file_names


def test_a_damaged_bundle_is_refused_at_load_and_export_mends_only_that_part(copy, tiny_checkpoints, monkeypatch):
    hashed = []
    sha256 = bundles.sha256
    monkeypatch.setattr(bundles, "sha256", lambda path: hashed.append(path.name) or sha256(path))
    settings = Settings(bundle=copy)
    for _ in range(2):
        files = load_bundle(settings).manifest.files
    assert hashed == list(files)

    spoil(copy / "language.Q8_0.gguf")
    with pytest.raises(WearbuddyError, match=rf"language.Q8_0.gguf does not match.*`wearbuddy export --out {copy}`"):
        load_bundle(settings)
    before = dates(copy)
    mended = export_bundle(*tiny_checkpoints, copy, print, update=True)
    assert rewritten(copy, before) == mended.manifest.language.file_names
    assert load_bundle(settings).manifest.finding


def test_a_damaged_optional_part_costs_only_itself(copy, caplog):
    spoil(copy / "finding-boxes.int8.onnx")
    assert load_bundle(Settings(bundle=copy)).manifest.finding is None
    assert "The finding model is left out" in caplog.text


def test_a_part_that_cannot_be_exported_again_is_kept_and_its_folder_is_asked_for(cli, copy, monkeypatch):
    monkeypatch.delenv("WEARBUDDY_FINDING_MODEL")
    spoil(copy / "finding-boxes.int8.onnx")
    before = dates(copy)
    result = cli("export", "--for", "cpu", "--out", copy)
    assert (result.returncode, dates(copy)) == (1, before)
    assert "owlvit was exported from a folder. To export it again, give that as `finding_model`" in result.stderr


def test_an_fp32_row_never_runs_the_int8_graph(finding_bundle):
    rows = prove(finding_bundle, RunnerChoice("auto", 1, "fp16"), Settings().llama)
    assert {row.error for row in rows if row.precision == "fp32"} == {0}


def test_a_part_that_fails_to_load_costs_only_itself(copy, caplog):
    (copy / "finding-names.int8.onnx").write_bytes(b"for a newer runtime")
    hash_again(copy)
    with Buddy(Settings(bundle=copy)) as buddy:
        buddy.observe(scene(0))
        assert buddy.ask("Where did I see the mug?").answer
    assert "The finding model is left out. The names encoder cannot run" in caplog.text


def test_a_part_that_fails_to_export_costs_only_itself(tiny_checkpoints, qwen_checkpoint, tmp_path, monkeypatch):
    def fail(checkpoint, folder, report):
        (folder / "sentence.fp32.onnx").write_text("half of it")
        raise MemoryError

    monkeypatch.setattr(parts, "export_sentence", fail)
    qwen = shutil.copytree(qwen_checkpoint, tmp_path / "qwen")
    config = json.loads((qwen / "config.json").read_text())
    del config["text_config"]["layer_types"]
    (qwen / "config.json").write_text(json.dumps(config))
    said = []
    contents = Contents(False, frozenset({"Q8_0"}), str(qwen), sentence_model=tiny_checkpoints[0])
    bundle = export_bundle(*tiny_checkpoints, tmp_path / "bundle", said.append, contents)
    assert list(bundle.manifest.parts) == ["index", "language"]
    assert {path.name for path in bundle.folder.iterdir()} == {*bundle.manifest.files, "manifest.json"}
    assert [line.split()[-1] for line in said if "left out" in line] == ["MemoryError()", "KeyError('layer_types')"]


def test_a_model_without_a_text_half_is_refused_for_its_kind(tiny_checkpoints, tmp_path):
    model = shutil.copytree(tiny_checkpoints[0], tmp_path / "dino")
    (model / "tokenizer.json").unlink()
    (model / "config.json").write_text('{"model_type": "dinov2"}')
    with pytest.raises(WearbuddyError, match=r"dino is a dinov2 model\. The index model can be: siglip"):
        export_bundle(str(model), tiny_checkpoints[1], tmp_path / "bundle", print)


def test_inspect_shows_each_form_against_its_reference(cli, copy):
    result = cli("inspect", copy)
    assert (result.returncode, result.stdout.splitlines()[0]) == (0, str(copy))
    rows = {tuple(row[:2]): row[2:] for row in map(str.split, result.stdout.splitlines()[3:-1])}
    assert rows["image", "fp32"][1:4] == ["fp32", "1.0000", "0.0%"]
    errors = [float(rows["weights", kind][3][:-1]) for kind in ("F16", "Q8_0", "Q4_K_M")]
    assert errors[0] < errors[1] < errors[2]
    assert (rows["weights", "Q8_0"][1], float(rows["tower", "int8"][3][:-1]) > 0) == ("F16", True)

    spoil(copy / "tower.fp32.onnx")
    result = cli("inspect", copy)
    assert (result.returncode, "tower.fp32.onnx does not match its hash" in result.stderr) == (1, True)


def test_a_graph_that_was_exported_wrongly_fails_its_row(copy, tiny_checkpoints, tmp_path):
    other = export_bundle(str(tiny_models.siglip(tmp_path / "other", 7)), tiny_checkpoints[1], tmp_path / "b", print)
    shutil.copyfile(other.path("index-image.int8.onnx"), copy / "index-image.int8.onnx")
    settings = Settings()
    wrong = [row for row in prove(Bundle.open(copy), settings.encoders, settings.llama) if row.problem]
    assert [(row.graph, row.precision, row.cosine < 0.9) for row in wrong] == [("image", "int8", True)]


@pytest.mark.parametrize("family", ["tiny_bundle", "qwen_bundle"])
def test_beside_a_gpu_a_tower_without_an_engine_runs_in_libmtmd_and_not_on_the_cpu(
    request, family, monkeypatch, caplog
):
    bundle = request.getfixturevalue(family)
    monkeypatch.setattr(llama_cpp, "llama_supports_gpu_offload", lambda: True)
    monkeypatch.setattr(RunnerChoice, "wants_engines", True)
    monkeypatch.setattr(RunnerChoice, "_engine", lambda *_: Bundle.open(Path("/no/engine")))
    with closing(RunnerChoice("auto", 1).load(bundle, "tower")) as runner:
        assert runner.backend == "libmtmd GPU"
        assert validate(lambda value: runner.run(value, Cancellation()), bundle, "tower") > 0.999
    assert "The tower encoder runs on libmtmd" in caplog.text


def test_the_tower_uses_a_gpu_that_only_llama_cpp_can_reach(tiny_bundle, monkeypatch):
    monkeypatch.setattr(llama_cpp, "llama_supports_gpu_offload", lambda: True)
    with closing(RunnerChoice("auto", 1).load(tiny_bundle, "tower")) as runner:
        assert runner.backend == "libmtmd GPU"


@pytest.mark.parametrize("mixed", [False, True])
def test_halving_a_graph_holds_a_few_tensors_at_a_time(tmp_path, mixed):
    random = np.random.default_rng(0)
    with closing(SharedWeights(tmp_path / "full.weights")) as shared:
        graph = Graph("fp32", shared)
        value = graph.input("x", TensorProto.FLOAT, [1, 1024])
        for _ in range(32):
            value = graph.linear(value, (random.random((1024, 1024), np.float32) - 0.5) / 9)
        graph.save(tmp_path / "full.onnx", value, "y", [1, 1024])
    program = (
        f"import sys, re, pathlib; from {write_halved.__module__} import write_halved\n"
        "peak = lambda: int(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1]) << 10\n"
        f"before = peak(); write_halved(*map(pathlib.Path, sys.argv[1:]), mixed={mixed}); print(peak() - before)"
    )
    grown = int(subprocess.check_output([sys.executable, "-c", program, "full.onnx", "half.onnx"], cwd=tmp_path))
    halves = (tmp_path / "half.weights").stat().st_size
    assert (halves, grown < halves / 2) == ((tmp_path / "full.weights").stat().st_size // 2, True)
    given = {"x": random.random((1, 1024), np.float32)}
    full, half = (
        onnxruntime.InferenceSession(tmp_path / f"{name}.onnx").run(None, given)[0] for name in ("full", "half")
    )
    assert np.linalg.norm(half - full) < 0.01 * np.linalg.norm(full)
