"""The stubs, the imports and the manual."""

import ast
import graphlib
import inspect
import re
import shutil
from pathlib import Path
from typing import Any

import pytest
from cases import FORMS, ROOT, assert_prints_what_it_says, examples_in, torch_on

import stiction
from stiction import _core

PACKAGE = Path(stiction.__file__).parent
EXAMPLES = examples_in("python.md")


def parameters_of(function: ast.stmt) -> list[str]:
    assert isinstance(function, ast.FunctionDef)
    return [parameter.arg for parameter in function.args.posonlyargs + function.args.args]


def assert_stub_describes(body: list[ast.stmt], owner: Any) -> None:
    named = {node.name: node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    constants = {ast.unparse(node.target) for node in body if isinstance(node, ast.AnnAssign)}
    assert {n for n in {*named, *constants} if n[0] != "_"} == {
        n for n in vars(owner) if n[0] != "_"
    }
    for name, node in named.items():
        member = getattr(owner, name)
        if isinstance(node, ast.ClassDef):
            assert_stub_describes(node.body, member)
        elif node.decorator_list:
            assert isinstance(member, property)
        else:
            signature = member.__nb_signature__[0][0]
            # Its types are C++'s, and need not parse.
            assert re.findall(r"(?:\(|, )(self|\w+(?=: ))", signature) == parameters_of(node)


def test_the_stub_describes_the_compiled_module() -> None:
    assert (PACKAGE / "py.typed").exists()
    assert_stub_describes(ast.parse((PACKAGE / "_core.pyi").read_text("utf-8")).body, _core)


def imports_of(source: Path) -> set[str]:
    """The package's modules that it imports anywhere, also within functions."""
    names: list[str] = []
    for node in ast.walk(ast.parse(source.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parents = filter(None, ["stiction" if node.level else None, node.module])
            module = ".".join(parents)
            names += [f"{module}.{alias.name}" for alias in node.names]
    modules = {path.stem for path in PACKAGE.iterdir()}
    ours = [f"{name}.".split(".")[1] for name in names if name.split(".")[0] == "stiction"]
    return {name if name in modules else "__init__" for name in ours}


def test_the_modules_import_in_no_circle() -> None:
    graph = {source.stem: imports_of(source) for source in PACKAGE.glob("*.py")}
    assert "_torch" in graph["_dispatch"]
    graphlib.TopologicalSorter(graph).prepare()


def test_every_public_name_is_documented() -> None:
    manual = (ROOT / "docs/python.md").read_text("utf-8")
    for name in stiction.__all__:
        assert re.search(rf"\b{name}\b", manual) and inspect.getdoc(getattr(stiction, name))


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_manuals_examples_print_what_they_say(
    example: str,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    capsys: pytest.CaptureFixture[str],
) -> None:
    if "torch" in example:
        torch_on("cuda" if "cuda" in example else "cpu")
    shutil.copy(FORMS / "plain.mps", tmp_path / "model.mps")
    monkeypatch.chdir(tmp_path)
    assert_prints_what_it_says("import numpy as np, stiction\n" + example, capsys)
