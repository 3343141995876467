"""stiction.jax on JAX's default device."""

import runpy
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pytest
from cases import ROOT
from numpy.testing import assert_allclose, assert_array_equal
from with_jax import jax, jnp

import stiction

solve: Callable[..., Any] = partial(stiction.jax.solve_joint_space, scaled_by=np.array([-1, -1, 0]))
INVALID = stiction.jax.STATUS_NAMES.index("invalid_input")


@pytest.fixture(params=[np.float32, np.float64])
def dtype(request: pytest.FixtureRequest) -> Iterator[Any]:
    with jax.enable_x64(request.param == np.float64):
        yield request.param


def worlds(count: int, dtype: Any) -> dict[str, Any]:
    """Each has three contacts, a limit, dry friction, and a row that its first contact scales."""
    rng = np.random.default_rng(1)
    root = rng.normal(size=(count, 14, 14))
    arrays = {
        "M": root @ root.transpose(0, 2, 1) / 14 + np.eye(14),
        "J": rng.normal(size=(count, 12, 14)),
        "v": rng.normal(size=(count, 14)),
        "target": rng.normal(size=(count, 12)) + [3, 0, 0] * 4,
        "compliance": np.repeat(rng.uniform(0.1, 0.2, size=(count, 4)), 3, axis=1),
        "mu": rng.uniform(0.1, 0.8, size=(count, 3)),
        "lower": np.tile([0, -0.1, -0.2], (count, 1)),
        "upper": np.tile([50, 0.1, 0.2], (count, 1)),
    }
    return {name: array.astype(dtype) for name, array in arrays.items()}


def solve_all(arrays: dict[str, Any]) -> Any:
    return solve(**arrays)


def test_a_batch_agrees_with_single_solves(dtype: Any) -> None:
    arrays = worlds(20, dtype)
    found = jax.jit(jax.vmap(solve_all))(arrays)
    tolerance = 1e-4 if dtype == np.float32 else 1e-6
    assert found.success.all() and found.x.dtype == found.error.dtype == dtype
    assert 0 < found.error.max() <= tolerance and 0 < found.nit.min() <= found.nit.max() <= 300
    for world in range(20):
        own = {name: array[world].astype(float) for name, array in arrays.items()}
        single = stiction.solve_joint_space(**own, scaled_by=[-1, -1, 0], tol=1e-12)
        assert_allclose(found.x[world], single.x, atol=20 * tolerance)
        assert_allclose(found.v[world], single.v, atol=20 * tolerance)


def test_the_error_is_the_solvers_own_in_either_precision() -> None:
    arrays = worlds(8, np.float32)
    errors = []
    for has_doubles in (False, True):
        with jax.enable_x64(has_doubles):
            rough = solve(**arrays, maxiter=1)
            errors.append(np.asarray(rough.error))
            assert_array_equal(rough.success, errors[-1] <= 1e-4)
    assert_array_equal(errors[0], errors[1])
    with jax.enable_x64(True):
        exact = solve(**worlds(8, np.float64), maxiter=0).error
    assert_allclose(solve(**arrays, maxiter=0).error, exact, rtol=1e-4)


def test_nested_maps_make_one_call_and_change_no_bit(dtype: Any) -> None:
    arrays = worlds(12, dtype)
    flat = solve(**arrays)
    folded = {name: array.reshape(2, 3, 2, *array.shape[1:]) for name, array in arrays.items()}
    nested = jax.jit(jax.vmap(jax.vmap(solve_all, in_axes=1, out_axes=1)))
    text = nested.lower(folded).as_text()
    assert text.count("@stiction_solve") == 1 and "while" not in text
    for own, other in zip(nested(folded), flat, strict=True):
        assert_array_equal(own.reshape(other.shape), other)
    alone = solve(**{name: array[7] for name, array in arrays.items()})
    for own, other in zip(alone, flat, strict=True):
        assert_array_equal(own, other[7])


def test_arrays_without_a_leading_axis_serve_all_worlds(dtype: Any) -> None:
    arrays = {name: array[0] for name, array in worlds(1, dtype).items()}
    mus = np.array([[0.1] * 3, [0.5] * 3], dtype)
    mapped = jax.vmap(lambda mu: solve(**arrays | {"mu": mu}))(mus)
    assert_array_equal(mapped.x, solve(**arrays | {"mu": mus}).x)
    assert_array_equal(mapped.x[1], solve(**arrays | {"mu": 0.5}).x)
    assert solve(**arrays | {"mu": mus[:0]}).x.shape == (0, 12)


def test_a_scan_carries_its_warm_start(dtype: Any) -> None:
    arrays = worlds(4, dtype)

    def again(x: Any, _: None) -> tuple[Any, Any]:
        found = solve(**arrays, x0=x)
        return found.x, found.nit

    start = jnp.zeros((4, 12), dtype)
    _, iterations = jax.lax.scan(again, start, length=3)
    assert iterations[0].min() > 0 and iterations[1:].max() == 0 and not start.any()


def test_bad_worlds_spoil_no_other(dtype: Any) -> None:
    sound, spoiled = worlds(5, dtype), worlds(5, dtype)
    spoiled["J"][1, 0, 2], spoiled["M"][3] = np.nan, -np.eye(14)

    def loss(arrays: dict[str, Any]) -> tuple[Any, Any]:
        found = solve(**arrays)
        return jnp.sum(found.v**2), found

    slope = jax.jit(jax.grad(loss, has_aux=True))
    (gradients, found), wanted = slope(spoiled), slope(sound)
    bad, good = np.array([1, 3]), np.array([0, 2, 4])
    assert (found.status[bad] == INVALID).all() and np.isnan(found.v[bad]).all()
    assert not found.x[bad].any() and not any(array[bad].any() for array in gradients.values())
    jax.tree.map(lambda a, b: assert_array_equal(a[good], b[good]), (gradients, found), wanted)


def test_a_seed_that_is_not_finite_shows_in_the_gradient() -> None:
    arrays = worlds(2, np.float32)
    weights = np.array([[1], [np.nan]], np.float32)
    gradient = jax.grad(lambda mu: jnp.sum(weights * solve(**arrays | {"mu": mu}).x))(arrays["mu"])
    assert np.isfinite(gradient[0]).all() and np.isnan(gradient[1]).all()


@pytest.mark.parametrize("name", worlds(1, float))
def test_derivatives_agree_with_finite_differences(name: str, dtype: Any) -> None:
    rng = np.random.default_rng(2)
    arrays = worlds(6, np.float64)
    of_x, of_v = rng.normal(size=(6, 12)), rng.normal(size=(6, 14))
    direction = rng.normal(size=arrays[name].shape)
    if name == "M":
        direction += direction.transpose(0, 2, 1)
    elif name == "compliance":
        direction[:, 2:9:3] = direction[:, 1:9:3]

    def loss_of_one(own: Any, others: dict[str, Any], of_x: Any, of_v: Any) -> Any:
        found = solve(**others | {name: own}, tol=1e-5 if dtype == np.float32 else 1e-10)
        return jnp.sum(of_x * found.x) + jnp.sum(of_v * found.v)

    rounded = worlds(6, dtype)
    gradient = jax.jit(jax.vmap(jax.grad(loss_of_one)))(rounded[name], rounded, of_x, of_v)

    def loss(world: int, shift: float) -> Any:
        own = {key: array[world] for key, array in arrays.items()}
        own[name] = own[name] + shift * direction[world]
        found = stiction.solve_joint_space(**own, scaled_by=[-1, -1, 0], tol=1e-13)
        return of_x[world] @ found.x + of_v[world] @ found.v

    wanted = np.array([(loss(world, 1e-6) - loss(world, -1e-6)) / 2e-6 for world in range(6)])
    found = (np.asarray(gradient) * direction).reshape(6, -1).sum(1)
    assert abs(wanted).max() > 0.01
    assert_allclose(found, wanted, atol=(1e-3 if dtype == np.float32 else 1e-6) * abs(wanted).max())


def test_a_compiled_solve_is_differentiated_by_each_argument_in_turn() -> None:
    """JAX keeps the forward passes of both, and must not mix them up when it uses one again."""
    unit = np.eye(3)
    slide = jax.jit(lambda mu, v: stiction.jax.solve_joint_space(unit, unit, v, mu=mu).v[1])
    arguments = 0.5, np.array([-1.0, 2, 0])
    assert_allclose(jax.grad(slide, 0)(*arguments), -1, atol=1e-3)
    assert_allclose(jax.grad(slide, 1)(*arguments), [0.5, 1, 0], atol=1e-3)
    assert_allclose(jax.grad(jax.checkpoint(slide))(*arguments), -1, atol=1e-3)


def test_threads_get_the_same_bits() -> None:
    batches = [worlds(count, np.float32) for count in (3, 40, 9, 100)]
    compiled = jax.jit(solve_all)
    wanted = [np.asarray(compiled(batch).x) for batch in batches]

    def repeat(index: int) -> None:
        for _ in range(10):
            assert_array_equal(compiled(batches[index]).x, wanted[index])
            stiction.release_memory()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(repeat, range(4)))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"M": np.eye(3)}, r"M has shape \(3, 3\), but must end in \(14, 14\)"),
        ({"J": np.ones(3)}, "J has shape .* but must be a matrix"),
        ({"mu": np.ones(5)}, "the 5 contacts of mu need three each"),
        ({"v": np.ones((3, 14))}, r"leading axes do not broadcast: .* v \(3,\)"),
        ({"target": 1j}, "target is complex"),
        ({"scaled_by": 0.5}, "must hold integers"),
        ({"tol": 0}, "tol is 0"),
        ({"maxiter": -1}, "maxiter is -1"),
    ],
)
def test_bad_arguments_are_named(change: dict[str, Any], cause: str) -> None:
    with pytest.raises(ValueError, match=cause):
        solve(**worlds(2, np.float32) | change)


def test_an_error_of_the_library_reaches_python() -> None:
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match="stiction: .*freedom"):
        stiction.jax.solve_joint_space(np.eye(0), np.ones((1, 0)), []).x.block_until_ready()


def test_the_package_works_without_jax() -> None:
    program = """
import sys
sys.modules["jax"] = None
import stiction
assert stiction.solve_lcp([[2]], [-1]).x == 0.5
stiction.jax"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "ImportError: stiction.jax and stiction.mjx need JAX" in ended.stderr


def test_the_demo_identifies_friction_and_mass(capsys: pytest.CaptureFixture[str]) -> None:
    runpy.run_path(str(ROOT / "demos/identify_box.py"), run_name="__main__")
    assert capsys.readouterr().out == "mu = 0.400, mass = 2.000 kg\n"
