"""The shape of the source tree, which docs/contributing.md describes."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ENGINE = ROOT / "engine/halubox"
LANGUAGES = ("python", "cpp", "java", "js", "perl")
NAMES = {*LANGUAGES, "go", "golang", "py", "python3", "c++", "javascript", "nodejs", "node", "pl"}
# These outside formats and protocols are bound to languages.
BOUND = ("datasets/formats/", "datasets/adapter.py", "server/fusion.py", "server/scripts.py")
BOUND += ("server/judge0/", "server/nemo.py", "code_eval.py")


def named_languages(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.lstrip(".") in NAMES:
            yield node.value
        elif isinstance(node, ast.Name | ast.FunctionDef | ast.ClassDef):
            words = re.findall("[a-z]+", (getattr(node, "id", None) or node.name).lower())
            yield from {*words} & {"cpp", "java", "javascript", "perl"}


def test_the_engine_names_no_language():
    files = [path for path in ENGINE.rglob("*.py") if not str(path.relative_to(ENGINE)).startswith(BOUND)]
    assert len(files) > 100
    assert {str(path): names for path in files if (names := list(named_languages(path)))} == {}


@pytest.mark.parametrize("language", [*LANGUAGES, "go"])
def test_every_runner_has_the_same_shape(language):
    names = {path.name for path in (ROOT / f"runners/{language}/halubox_{language}").iterdir()}
    assert names >= {"runner.py", "build.py", "faults.py", "syntax.py", "static", "shim"}
