import inspect
from typing import Any

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
from cases import Kind
from numpy.testing import assert_allclose

import stiction


def random_program(seed: int) -> dict[str, Any]:
    random = np.random.default_rng(seed)
    inside = random.uniform(0, 1, 9)
    A_ub, A_eq = random.normal(size=(6, 9)), random.normal(size=(2, 9))
    return {
        "c": random.normal(size=9),
        "A_ub": A_ub,
        "b_ub": A_ub @ inside + random.uniform(0, 1, 6),
        "A_eq": A_eq,
        "b_eq": A_eq @ inside,
        "bounds": [(None, 2), (-1, None)] + [(0, 1.5)] * 7,
    }


def assert_same_answer(ours: stiction.Result, theirs: Any, kind: Kind) -> None:
    assert (ours.success, ours.status) == (theirs.success, theirs.status) == (True, 0)
    assert ours.fun == pytest.approx(theirs.fun, abs=1e-6)
    for field in ("x", "slack", "con"):
        assert_allclose(kind.host(ours[field]), theirs[field], atol=1e-5)
    for part in ("ineqlin", "eqlin", "lower", "upper"):
        for field in ("residual", "marginals"):
            assert_allclose(kind.host(ours[part][field]), theirs[part][field], atol=1e-5)


def test_linprog_has_scipys_arguments() -> None:
    ours, theirs = (inspect.signature(f) for f in (stiction.linprog, scipy.optimize.linprog))
    assert list(ours.parameters) == list(theirs.parameters)


@pytest.mark.parametrize("method", ["auto", "pdhg", "highs", "highs-ipm"])
def test_linprog_has_scipys_answers(kind: Kind, method: str) -> None:
    for seed in range(5):
        program = random_program(seed)
        given = {name: kind.array(program[name]) for name in program if name != "bounds"}
        ours = stiction.linprog(**given, bounds=program["bounds"], method=method)
        assert_same_answer(ours, scipy.optimize.linprog(**program), kind)
        assert ours.device == ("cpu" if ours.method == "interior-point" else kind.device)


@pytest.mark.parametrize(
    "change",
    [
        {"A_ub": scipy.sparse.csc_array([[3, 2], [1, 2]])},
        {"A_eq": scipy.sparse.coo_matrix(([1, 1, -1], ([0, 0, 0], [0, 0, 1]))), "b_eq": 1},
        {"A_ub": np.asfortranarray([[3, 2], [1, 2]], np.float32), "b_ub": [[18], [14]]},
        {"bounds": None},
        {"bounds": []},
        {"bounds": (None, 5)},
        {"bounds": [(1, 5)]},
        {"bounds": np.array([[-np.inf, 1], [0, np.inf]])},
        {"A_ub": None, "b_ub": None, "bounds": (0, 1)},
        {"A_eq": np.zeros((0, 2)), "b_eq": [], "integrality": 0},
        {"options": {"presolve": True, "disp": False, "primal_feasibility_tolerance": 1e-9}},
    ],
)
def test_linprog_takes_what_scipy_takes(change: dict[str, Any]) -> None:
    program: dict[str, Any] = {"c": [-3, -5], "A_ub": [[3, 2], [1, 2]], "b_ub": [18, 14]} | change
    ours = stiction.linprog(**program)
    assert_same_answer(ours, scipy.optimize.linprog(**program), Kind(np.array))


def test_scipys_bounds_object() -> None:
    result = stiction.linprog([1, -1], bounds=scipy.optimize.Bounds([2, 3], 4))
    assert_allclose(result.x, [2, 4])


def test_programs_without_an_optimum() -> None:
    infeasible = stiction.linprog([1, 1], [[1, 1]], [-1])
    assert (infeasible.status, infeasible.x, infeasible.fun) == (2, None, None)
    assert infeasible.ray[0] < 0 and not infeasible.success
    unbounded = stiction.linprog([-1, 0], [[1, -1]], [1])
    assert unbounded.status == 3 and 0 < unbounded.ray[0] <= unbounded.ray[1] * (1 + 1e-6)
    assert stiction.linprog([1], bounds=(2, 1)).status == 2


def test_limits_and_warm_starts() -> None:
    program = random_program(0)
    limited = stiction.linprog(**program, options={"maxiter": 3})
    assert limited.status == 1 and np.isfinite(limited.x).all()
    start = stiction.linprog(**program).x
    resumed = stiction.linprog(**program, x0=start, options={"maxiter": 0})
    assert_allclose(resumed.x, start, atol=1e-9)
    with pytest.warns(UserWarning, match="max_iter"):
        stiction.linprog(**program, options={"max_iter": 3})


def test_quadprog_agrees_with_scipys_bounded_least_squares(kind: Kind) -> None:
    random = np.random.default_rng(0)
    A, b = random.normal(size=(12, 6)), random.normal(size=12)
    theirs = scipy.optimize.lsq_linear(A, b, (-0.1, 0.2), method="bvls")
    for P in (kind.array(A.T @ A), scipy.sparse.csc_array(A.T @ A)):
        ours = stiction.quadprog(P, kind.array(-A.T @ b), bounds=(-0.1, 0.2))
        assert_allclose(kind.host(ours.x), theirs.x, atol=1e-6)
        assert ours.fun + b @ b / 2 == pytest.approx(theirs.cost)


def test_quadprog_is_free_by_default_and_has_marginals() -> None:
    result = stiction.quadprog(np.eye(2), [0, 0], A_eq=[[1, 1]], b_eq=[-2])
    assert_allclose([*result.x, *result.eqlin.marginals], [-1, -1, -1], atol=1e-7)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"c": np.ones((2, 2))}, "c has shape"),
        ({"c": [1, np.nan]}, r"cost\[1\]"),
        ({"A_ub": [[1, 2, 3]]}, r"A_ub has shape \(1, 3\), but must have \(1, 2\)"),
        ({"A_ub": [[1, np.nan]]}, "nan"),
        ({"b_ub": [np.nan]}, "nan"),
        ({"b_ub": None}, "together"),
        ({"bounds": [(0, 1)] * 3}, "bounds has shape"),
        ({"integrality": [1, 0]}, "continuous"),
        ({"method": "lemke"}, "lemke"),
        ({"x0": [1]}, "x0 has shape"),
    ],
)
def test_bad_input_is_named(change: dict[str, Any], message: str) -> None:
    program: dict[str, Any] = {"c": [1, 1], "A_ub": [[1, 2]], "b_ub": [1]} | change
    with pytest.raises(ValueError, match=message):
        stiction.linprog(**program)


def test_a_damaged_sparse_matrix_is_refused() -> None:
    for field, message in (("indices", "ind"), ("indptr", "row starts")):
        A = scipy.sparse.csr_array(np.eye(2))
        getattr(A, field)[1] = 10**6
        with pytest.raises(ValueError, match=message):
            stiction.linprog([1, 1], A, [1, 1])


def test_a_hessian_must_be_convex() -> None:
    with pytest.raises(ValueError, match="convex"):
        stiction.quadprog(-np.eye(2), [0, 0])
