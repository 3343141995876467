from typing import Any

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
from cases import Kind
from numpy.testing import assert_allclose, assert_array_equal

import stiction


@pytest.mark.parametrize("shape", [(9, 9), (4, 11), (11, 4), (1, 1), (0, 0), (0, 3), (3, 0)])
@pytest.mark.parametrize("maximize", [False, True])
def test_it_has_scipys_answers(kind: Kind, shape: tuple[int, int], maximize: bool) -> None:
    costs = np.random.default_rng(0).normal(size=shape)
    theirs = scipy.optimize.linear_sum_assignment(costs, maximize)
    for given in (kind.array(costs), kind.array(costs.T.astype(np.float32, "C")).T):
        ours = stiction.linear_sum_assignment(given, maximize)
        for our_indices, their_indices in zip(ours, theirs, strict=True):
            assert_array_equal(kind.host(our_indices), their_indices, strict=True)


def test_integers_and_booleans(kind: Kind) -> None:
    for costs in (np.array([[2**40 + 1, 2**40], [2**40, 2**40 + 1]]), np.eye(2, dtype=bool)):
        assert kind.host(stiction.linear_sum_assignment(kind.array(costs))[1]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ([[1, np.inf], [1, np.inf]], "infeasible"),
        ([[1, np.nan]], "nan"),
        ([[-np.inf]], "inf"),
        ([1, 2], "matrix"),
        ([[[1]]], "matrix"),
    ],
)
def test_it_refuses_what_scipy_refuses(kind: Kind, costs: Any, message: str) -> None:
    with pytest.raises(ValueError):
        scipy.optimize.linear_sum_assignment(costs)
    with pytest.raises(ValueError, match=message):
        stiction.linear_sum_assignment(kind.array(np.array(costs, float)))


def test_sparse_costs_and_partial_answers_are_refused() -> None:
    with pytest.raises(ValueError, match="dense"):
        stiction.linear_sum_assignment(scipy.sparse.eye(3))
    with pytest.raises(RuntimeError, match="incomplete"):
        stiction.linear_sum_assignment(np.outer(range(9), range(9)), maxiter=1)


def test_duals_prove_the_answer_and_speed_up_the_next(kind: Kind) -> None:
    costs = np.random.default_rng(0).uniform(size=(60, 60))
    first = stiction.solve_assignment(kind.array(costs))
    u, v = kind.host(first.row_duals), kind.host(first.column_duals)
    assert (u[:, None] + v <= costs + 1e-12).all() and u.sum() + v.sum() == pytest.approx(first.fun)

    costs[3, 5] = -1
    second = stiction.solve_assignment(kind.array(costs), start=first)
    assert_array_equal(kind.host(second.x), scipy.optimize.linear_sum_assignment(costs)[1])
    assert second.nit < first.nit


def test_a_batch(kind: Kind) -> None:
    costs = np.random.default_rng(0).uniform(size=(200, 4, 6))
    theirs = [scipy.optimize.linear_sum_assignment(matrix, True) for matrix in costs]
    sums = [matrix[pairs].sum() for matrix, pairs in zip(costs, theirs, strict=True)]
    costs[0, 0, 0] = np.nan
    result = stiction.solve_assignment(kind.array(costs), maximize=True)
    assert result.success.tolist() == [False] + [True] * 199
    assert_array_equal(kind.host(result.x), [[-1] * 4] + [columns for _, columns in theirs[1:]])
    assert_allclose(result.fun[1:], sums[1:])
