"""Problems with known answers, checks that owe nothing to the library, and the kinds of array."""

import csv
import os
import re
import subprocess
import sys
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pytest

import stiction

Array: TypeAlias = Any

ROOT = Path(__file__).resolve().parents[2]
FORMS = ROOT / "tests" / "mps" / "forms"
UP = [0, 0, 1]


@dataclass(frozen=True)
class Kind:
    """A framework and a device."""

    array: Callable[[Array], Array]
    device: str = "cpu"

    def arrays(self, named: dict[str, Array]) -> dict[str, Array]:
        return {name: self.array(value) for name, value in named.items()}

    def host(self, value: Array) -> Array:
        """As a NumPy array, after checking that it is of this kind."""
        own = self.array(np.zeros(1))
        assert type(value) is type(own)
        assert str(value.device) == str(own.device) if hasattr(own, "device") else True
        if hasattr(value, "detach"):
            return value.numpy(force=True)
        return value.get() if self.device == "cuda" else value


def need_gpu() -> None:
    if stiction.cuda_count() == 0:
        pytest.skip("there is no GPU")


def torch_on(device: str) -> Any:
    if device == "cuda":
        need_gpu()
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no CUDA")
    return torch


def cupy_on_gpu() -> Any:
    need_gpu()
    return pytest.importorskip("cupy", reason="CuPy is not installed")


def jax_on(device: str) -> tuple[Any, Any]:
    """JAX, and its first device of that kind."""
    if device == "cuda":
        need_gpu()
    # Otherwise it takes most of a GPU's memory from the other tests.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax", reason="JAX is not installed")
    try:
        return jax, jax.devices(device)[0]
    except RuntimeError:
        pytest.skip("JAX has no CUDA")


def kind_named(name: str) -> Kind:
    if name == "numpy":
        return Kind(np.array)
    if name == "cupy":
        return Kind(cupy_on_gpu().array, "cuda")
    device = name.removeprefix("torch-")
    torch = torch_on(device)
    return Kind(lambda value: torch.from_numpy(np.array(value)).to(device), device)


def data_folder(name: str) -> Path:
    if "STICTION_DATA_DIR" not in os.environ:
        pytest.skip("STICTION_DATA_DIR is not set")
    return Path(os.environ["STICTION_DATA_DIR"]) / name


def table_of(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def examples_in(page: str) -> list[str]:
    """The blocks of Python on a page of the docs."""
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


def assert_prints_what_it_says(code: str, capsys: pytest.CaptureFixture[str]) -> None:
    """The comment after each `print` must be the line that it prints."""
    exec(code, {})
    promised = re.findall(r"print\(.*\)  # (.*)", code)
    assert promised and capsys.readouterr().out.splitlines() == promised


def run_python(code: str) -> str:
    """What it prints in an interpreter of its own, which must exit cleanly."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def matrix_of(rows: int, seed: int = 0) -> Array:
    """Positive definite but not symmetric, so that a transpose changes the answer."""
    a, b = np.random.default_rng(seed).normal(size=(2, rows, rows))
    return (a @ a.T + 0.3 * (b - b.T)) / rows + np.eye(rows)


def lcp_case(rows: int, seed: int = 0) -> tuple[Array, Array, Array]:
    """M, q and the answer."""
    M = matrix_of(rows, seed)
    values = np.random.default_rng(seed + 1).uniform(0.5, 2, rows)
    x = values * (np.arange(rows) % 2 == 0)
    return M, values - x - M @ x, x


def friction_case(states: list[str], seed: int = 0) -> tuple[Array, Array, Array, Array]:
    """W, q, mu and the answer, for contacts that "stick", "slide" or "separate"."""
    random = np.random.default_rng(seed + 1)
    mu = random.uniform(0.3, 0.6, len(states))
    x, u = np.zeros((2, len(states), 3))
    for i, state in enumerate(states):
        angle, load = random.uniform(0, 6), random.uniform(1, 2)
        along = np.array([np.cos(angle), np.sin(angle)])
        if state == "separate":
            u[i] = [1, *along]
        else:
            x[i] = load * np.array([1, *(along * mu[i] * (-1 if state == "slide" else 0.5))])
            u[i, 1:] = along * (state == "slide")
    W = matrix_of(3 * len(states), seed)
    return W, u.ravel() - W @ x.ravel(), mu, x.ravel()


MIXED = ["stick", "slide", "separate", "slide"]
