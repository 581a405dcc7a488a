import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "kernels/wearbuddy_kernels": set(),
    "models/wearbuddy_models": set(),
    "export/wearbuddy_export": {"wearbuddy_models"},
    "edge/wearbuddy": {"wearbuddy_kernels", "wearbuddy_models"},
}
BACK_ENDS = ("wearbuddy_models.llama", "wearbuddy_models.encoders", "wearbuddy_models.onnx_runner", "wearbuddy.runtime")


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_package_imports_only_those_below_it_and_never_pytorch(folder):
    packages = {name.split(".")[0] for name in imports(folder)} - {Path(folder).name}
    assert packages
    assert {name for name in packages if name.startswith(("wearbuddy", "torch", "transformers"))} <= MAY_IMPORT[folder]


def test_reasoning_knows_no_back_end():
    assert [name for name in imports("edge/wearbuddy/reasoning") if name.startswith(BACK_ENDS)] == []
