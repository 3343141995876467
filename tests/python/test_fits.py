import numpy as np
import pytest
import scipy.special
from cases import Kind
from numpy.testing import assert_allclose

import stiction

RANDOM = np.random.default_rng(0)
A, B, WEIGHTS = RANDOM.normal(size=(40, 3)), RANDOM.normal(size=40), RANDOM.uniform(1, 2, 40)
WITH_ONES = np.column_stack([A, np.ones(40)])


def test_weighted_least_squares_with_a_ridge_and_an_intercept(kind: Kind) -> None:
    normal = WITH_ONES.T * WEIGHTS @ WITH_ONES + np.diag([2, 2, 2, 0])
    x = np.linalg.solve(normal, WITH_ONES.T @ (WEIGHTS * B))
    result = stiction.fit_norm(kind.array(A), B, weights=WEIGHTS, ridge=2, intercept=True)
    assert_allclose(kind.host(result.x), x, atol=1e-6)
    assert result.fun == pytest.approx(WEIGHTS @ (WITH_ONES @ x - B) ** 2 + 2 * x[:3] @ x[:3])


def test_the_norms_1_and_infinity() -> None:
    ones, b = np.ones((5, 1)), [1, 2, 3, 4, 100]
    assert_allclose(stiction.fit_norm(ones, b, 1).x, [3], atol=1e-3)
    assert_allclose(stiction.fit_norm(ones, b, np.inf).x, [50.5], atol=1e-3)


def test_logistic_regression_zeroes_the_gradient(kind: Kind) -> None:
    labels = A[:, 0] + B > 0
    x = kind.host(stiction.fit_logistic(kind.array(A), kind.array(labels), tol=1e-10).x)
    assert_allclose(WITH_ONES.T @ (scipy.special.expit(WITH_ONES @ x) - labels), 0, atol=1e-7)


def test_separable_classes_get_advice() -> None:
    result = stiction.fit_logistic(A, A[:, 0] > 0)
    assert result.status_name == "diverged" and "ridge" in result.message


def test_bad_input_is_named() -> None:
    with pytest.raises(ValueError, match="p is 0.5"):
        stiction.fit_norm(A, B, 0.5)
    with pytest.raises(ValueError, match="p is 'fro'"):
        stiction.fit_norm(A, B, "fro")  # type: ignore[arg-type]
    with pytest.raises(ValueError, match="labels has shape"):
        stiction.fit_logistic(A, [0, 1])
