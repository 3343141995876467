import copy
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
import scipy.sparse
from cases import MIXED, Array, Kind, friction_case, lcp_case
from numpy.testing import assert_allclose, assert_array_equal

import stiction


@pytest.mark.parametrize(("dtype", "tol"), [(np.float64, 1e-10), (np.float32, 1e-5)])
def test_answers_are_of_the_callers_kind_and_type(kind: Kind, dtype: Any, tol: float) -> None:
    *lcp, z = lcp_case(7)
    *friction, r = friction_case(MIXED)
    for solve, arrays, x in ((stiction.solve_lcp, lcp, z), (stiction.solve_friction, friction, r)):
        result = solve(*(kind.array(array.astype(dtype)) for array in arrays), tol=tol)
        assert (result.success, result.status, result.status_name) == (True, 0, "solved")
        assert result.device == kind.device and result.error <= tol and result.nit > 0
        assert kind.host(result.x).dtype == dtype
        assert_allclose(kind.host(result.x), x, atol=100 * tol)


def test_bounds_and_scaled_bounds(kind: Kind) -> None:
    identity, q = kind.array(np.eye(3)), [-2, 5, -0.1]
    assert_allclose(kind.host(stiction.solve_lcp(identity, q, upper=1).x), [1, 0, 0.1])
    assert_allclose(kind.host(stiction.solve_lcp(identity, q, -np.inf).x), [2, -5, 0.1])
    scaled_by = kind.array([-1, 0, 0])
    result = stiction.solve_lcp(identity, q, [0, -0.5, -0.5], [9, 0.5, 0.5], scaled_by=scaled_by)
    assert_allclose(kind.host(result.x), [2, -1, 0.1])


def unaligned(array: Array) -> Array:
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def in_records(array: Array) -> Array:
    records = np.zeros(array.shape, [("value", "f8"), ("flag", "i4")])
    records["value"] = array
    return records["value"]


FORMS: dict[str, Callable[[Array], Array]] = {
    "list": lambda a: a.tolist(),
    "fortran": np.asfortranarray,
    "padded": lambda a: np.pad(a, 1)[(slice(1, -1),) * a.ndim],
    "spread": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "read-only": lambda a: np.broadcast_to(a, a.shape),
    "big-endian": lambda a: a.astype(">f8"),
    "unaligned": unaligned,
    "records": in_records,
    "int8": lambda a: a.astype(np.int8),
    "half": lambda a: a.astype(np.float16),
    "long": lambda a: a.astype(np.longdouble),
    "object": lambda a: a.astype(object),
    "masked": np.ma.array,
}


@pytest.mark.parametrize("form", FORMS)
def test_any_type_order_and_stride(form: str) -> None:
    M, q = np.array([[4.0, 1, 0], [-1, 5, 2], [0, 1, 3]]), np.array([-6.0, -9, 1])
    assert_allclose(stiction.solve_lcp(FORMS[form](M), FORMS[form](q)).x, [1, 2, 0], atol=1e-4)
    batch = stiction.solve_lcp(FORMS[form](np.stack([M, 2 * M])), FORMS[form](np.stack([q, q])))
    assert_allclose(batch.x, np.outer([1, 0.5], [1, 2, 0]), atol=1e-4)


def test_views_of_any_kind(kind: Kind) -> None:
    M, q, x = lcp_case(5)
    padded, transposed = kind.array(np.pad(M, 1))[1:-1, 1:-1], kind.array(M.T.copy()).T
    spread = kind.array(np.repeat(M, 2, axis=1))[:, ::2]
    for matrix in (padded, transposed, spread):
        result = stiction.solve_lcp(matrix, kind.array(np.repeat(q, 2))[::2], tol=1e-10)
        assert_allclose(kind.host(result.x), x, atol=1e-8)


def test_a_matrix_is_read_where_it_lies(kind: Kind) -> None:
    M = kind.array(np.pad(np.eye(8), 1))[1:-1, 1:-1]
    calls = []

    def couple(progress: stiction.Progress) -> None:
        calls.append(progress.nit)
        if len(calls) > 1:
            raise StopIteration
        M[0, 1] = 0.5

    result = stiction.solve_lcp(M, -1, tol=0, maxiter=10**12, callback=couple)
    assert_array_equal(kind.host(result.x)[:2], [0.5, 1])


def test_only_an_array_of_float64_widens_float32() -> None:
    W, q, mu, _ = friction_case(MIXED)
    W, narrow_q = W.astype(np.float32), q.astype(np.float32)
    assert stiction.solve_friction(W, q.tolist(), np.float64(0.5), tol=1e-4).x.dtype == np.float32
    assert stiction.solve_friction(W, narrow_q, mu).x.dtype == np.float64


def test_a_warm_start_saves_the_sweeps_and_is_not_written(kind: Kind) -> None:
    W, q, mu, x = friction_case(MIXED)
    assert stiction.solve_friction(kind.array(W), q, mu, x0=kind.array(x)).nit == 0
    start = kind.array(np.ones(12))
    assert stiction.solve_friction(W, q, mu, x0=start).nit > 0
    assert_array_equal(kind.host(start), 1)


@pytest.mark.parametrize("form", ["bsr", "csr", "csc", "coo", "lil", "dok", "dia"])
@pytest.mark.parametrize("family", ["array", "matrix"])
def test_scipys_sparse_forms(form: str, family: str) -> None:
    sparse = getattr(scipy.sparse, f"{form}_{family}")
    W, q, mu, r = friction_case(MIXED)
    assert_allclose(stiction.solve_friction(sparse(W), q, mu, tol=1e-10).x, r, atol=1e-8)
    M, q, z = lcp_case(5)
    assert_allclose(stiction.solve_lcp(sparse(M), q, tol=1e-10).x, z, atol=1e-8)


def test_unsorted_and_repeated_blocks_add_up_and_stay_as_given(kind: Kind) -> None:
    W, q, mu, x = friction_case(["stick", "slide"])
    blocks = np.array([W[:3, 3:], W[:3, :3] / 2, W[:3, :3] / 2, W[3:, 3:], W[3:, :3]])
    matrix = scipy.sparse.bsr_array((blocks, [1, 0, 0, 1, 0], [0, 3, 5]))
    result = stiction.solve_friction(matrix, kind.array(q), mu, tol=1e-10)
    assert_allclose(kind.host(result.x), x, atol=1e-8)
    assert matrix.indices.tolist() == [1, 0, 0, 1, 0]


def test_a_large_sparse_lcp_is_never_made_dense() -> None:
    rows = 200_000
    M = scipy.sparse.diags([-1.0, 4, -2], [-1, 0, 1], shape=(rows, rows))
    x = (np.arange(rows) % 3 > 0) * 1.0
    assert_allclose(stiction.solve_lcp(M, 1 - x - M @ x, tol=1e-9).x, x, atol=1e-6)


def test_a_batch_has_each_problems_answer(kind: Kind) -> None:
    cases = [friction_case(MIXED, seed) for seed in range(150)]
    W, q, mu, x = map(np.stack, zip(*cases, strict=True))
    q[70, 3] = np.nan
    for matrices in (kind.array(W), kind.array(W.swapaxes(1, 2).copy()).swapaxes(1, 2)):
        result = stiction.solve_friction(matrices, kind.array(q), mu, tol=1e-10)
        assert np.flatnonzero(~result.success).tolist() == [70]
        assert (result.status[70], result.status_name[70]) == (4, "invalid_input")
        assert (result.error[result.success] <= 1e-10).all() and result.nit[0] > 0
        assert_allclose(kind.host(result.x)[result.success], x[result.success], atol=1e-8)


def test_a_batch_may_share_arrays(kind: Kind) -> None:
    M, q, x = lcp_case(5)
    scales = np.array([1.0, 2, 3])
    shared_matrix = stiction.solve_lcp(kind.array(M), np.outer(scales, q), upper=99, tol=1e-10)
    assert_allclose(kind.host(shared_matrix.x), np.outer(scales, x), atol=1e-8)
    shared_q = stiction.solve_lcp(kind.array(M * scales[:, None, None]), q, tol=1e-10)
    assert_allclose(kind.host(shared_q.x), np.outer(1 / scales, x), atol=1e-8)


def test_empty_problems(kind: Kind) -> None:
    for shape in ((0, 0), (0, 3, 3), (2, 0, 0)):
        result = stiction.solve_friction(kind.array(np.zeros(shape)), np.zeros(shape[:-1]), 0.5)
        assert kind.host(result.x).shape == shape[:-1] and np.all(result.success)


def test_options_reach_the_solver() -> None:
    M, q, x = lcp_case(9)
    fixed = stiction.solve_lcp(M, q, tol=0, maxiter=3)
    assert (fixed.status_name, fixed.status, fixed.success, fixed.nit) == ("unchecked", 1, False, 3)
    assert stiction.solve_lcp(M, q, tol=0, maxiter=3, relaxation=0.1).error > 2 * fixed.error
    assert stiction.solve_lcp(M, q, tol=0, maxiter=3, least_q_norm=1e6).error < fixed.error / 100
    assert stiction.solve_lcp([[8]], [1], x0=0.1, maxiter=0, error_measure="plain").error == 0.1
    assert stiction.solve_lcp(M, q, x0=x, miniter=5, maxiter=1e3).nit >= 5  # type: ignore[arg-type]
    assert stiction.solve_lcp(M, q, method="lemke").method == "lemke"
    assert stiction.solve_lcp(M, q, time_limit=0).status_name == "time_limit"
    assert stiction.solve_lcp(M + M.T, q, symmetric=True, device="auto", threads=1).success
    assert stiction.solve_lcp([[-1]], [-1]).status == 2


def test_a_result_is_a_dict_with_attributes() -> None:
    result = stiction.solve_lcp([[2]], [-1])
    assert result["x"] is result.x and "nit" in dir(result) and not hasattr(result, "fun")
    assert "status_name: solved" in repr(result)
    assert pickle.loads(pickle.dumps(result)).x == copy.deepcopy(result).x == 0.5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"W": np.ones((3, 2))}, r"W has shape \(3, 2\), but must be square"),
        ({"W": np.ones(3)}, "must be a matrix"),
        ({"W": np.eye(2)}, "each contact has three"),
        ({"W": np.eye(3) * 1j}, "W has the type .*complex"),
        ({"W": np.diag([1, np.inf, 1])}, r"matrix\(1, 1\) is inf"),
        ({"q": np.ones((3, 1))}, r"q has shape \(3, 1\), but must have \(3,\)"),
        ({"q": np.array([1, np.nan, 1])}, r"q\[1\] is nan"),
        ({"mu": np.array([-1.0])}, r"mu\[0\] is -1"),
        ({"mu": np.ones(2)}, "mu has shape"),
        ({"mu": "rough"}, "mu has the type"),
        ({"mu": [[1], []]}, "mu is not an array"),
        ({"mu": {}}, "mu is not an array"),
        ({"mu": None}, "mu"),
        ({"x0": np.ones(2)}, "x0 has shape"),
        ({"tol": -1}, "tolerance"),
        ({"tol": "tight"}, "tol is 'tight', but must be a number"),
        ({"maxiter": 2.5}, "whole number"),
        ({"maxiter": 10**30}, "whole number"),
        ({"method": "magic"}, "method is 'magic'"),
        ({"method": "pdhg"}, "pdhg"),
        ({"variant": "per-colour"}, "per-colour"),
        ({"device": "tpu"}, "device is 'tpu'"),
        ({"threads": -1}, "threads"),
        ({"callback": 3}, "callable"),
        ({"q": np.ones((2, 3)), "time_limit": 1}, "a batch takes no time_limit"),
        ({"q": np.ones((2, 3)), "method": "admm"}, "admm"),
    ],
)
def test_bad_input_is_named(kind: Kind, change: dict[str, Any], message: str) -> None:
    given: dict[str, Any] = {"W": np.eye(3), "q": -np.ones(3), "mu": 0.5} | change
    arguments = {k: kind.array(v) if isinstance(v, np.ndarray) else v for k, v in given.items()}
    with pytest.raises(ValueError, match=message):
        stiction.solve_friction(**arguments)


def test_an_index_past_32_bits_does_not_wrap(kind: Kind) -> None:
    with pytest.raises(ValueError, match="scaled_by"):
        stiction.solve_lcp(np.eye(2), [1, 1], scaled_by=kind.array([-1, 2**32]))


def test_other_errors() -> None:
    with pytest.raises(TypeError, match="tolerance"):
        stiction.solve_lcp([[1]], [1], tolerance=1)  # type: ignore[call-arg]
    with pytest.raises(stiction.DeviceError, match="no CUDA device"):
        stiction.solve_lcp([[1]], [1], device="cuda:99")


def test_a_batch_takes_gradient_steps() -> None:
    result = stiction.solve_lcp(2 * np.eye(2), [[-1, -2], [1, -4]], method="gradient")
    assert result.success.all()
    np.testing.assert_allclose(result.x, np.array([[0.5, 1], [0, 2]]), atol=1e-5)
