"""The order of a batch's warm start, the shapes of articulations, and the matching of contacts."""

from typing import Any

import numpy as np
import pytest
from cases import UP, Kind
from numpy.testing import assert_allclose, assert_array_equal

import stiction


def test_a_batch_takes_each_worlds_own_warm_start() -> None:
    bodies = stiction.Bodies([[0, 0, 0]] * 2, 1, 1, [[1, 0, -1, 0, 0, 0], [2, 0, -3, 0, 0, 0]])
    contacts = stiction.Contacts(0, -1, [[0, 0, 0]] * 2, UP, 0)
    rows = stiction.Rows(0, -1, [[1, 0, 0, 0, 0, 0]] * 2)
    worlds = stiction.Worlds([1, 1], 1, 1)

    def solve(x0: Any) -> stiction.Result:
        return stiction.solve_bodies(bodies, contacts, rows, worlds=worlds, x0=x0, tol=0, maxiter=0)

    own = [[1, 0, 0, -1], [3, 0, 0, -2]]
    for x0 in (own, np.array(own)):
        assert_array_equal(solve(x0).x, [1, 0, 0, 3, 0, 0, -1, -2])
        assert_array_equal(solve(x0).error, 0)
    assert_array_equal(worlds.split(solve(own).x), own)
    with pytest.raises(ValueError, match="x0 has 4 worlds, but must have 2"):
        solve(np.array(own).T)
    with pytest.raises(ValueError, match=r"x0\[1\] has shape \(3,\), but must have \(4,\)"):
        solve([own[0], [3, 0, 0]])


@pytest.mark.parametrize("freedoms", [4, 6])
def test_a_transposed_jacobian_is_refused(freedoms: int, kind: Kind) -> None:
    rng = np.random.default_rng(0)
    G, root = rng.normal(size=(2, 6, freedoms)), rng.normal(size=(freedoms, freedoms))
    response = np.linalg.inv(root @ root.T + np.eye(freedoms)) @ G.swapaxes(1, 2)

    def make(jacobian: Any, response: Any) -> stiction.Articulations:
        return stiction.Articulations([[0, 2]], [[0, freedoms]], 0, kind.array(jacobian), response)

    by_columns = make(G.swapaxes(1, 2).reshape(-1, 6), response.reshape(-1, 6))
    stacked = make(G, response)
    assert_array_equal(kind.host(stacked.jacobian), kind.host(by_columns.jacobian))
    assert_array_equal(kind.host(stacked.response), kind.host(by_columns.response))
    for wrong in (response, response.swapaxes(1, 2)):
        with pytest.raises(ValueError, match="link 0 of articulation 0 is not symmetric"):
            make(G.reshape(-1, 6), wrong.reshape(-1, 6))
    with pytest.raises(ValueError, match="jacobian has shape|not symmetric"):
        make(G.swapaxes(1, 2), response)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_impulses_follow_their_contacts(dtype: Any) -> None:
    points = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], dtype)
    before = stiction.Contacts(0, -1, points, UP, 0.5)
    now = stiction.Contacts(0, -1, np.array([[0.001, 1, 0], [5, 5, 0]], dtype), UP, 0.5)
    matcher = stiction.ContactMatcher(max_distance=0.01)
    result = matcher.match(before, [1, 0, 0, 2, 0, 0, 3, 0.5, 0, 9], now)
    assert result.matches.tolist() == [2, -1]
    assert_allclose(result.x, [3, 0.5, 0, 0, 0, 0, 9], atol=1e-6)
    with pytest.raises(ValueError, match="previous has 9 impulses"):
        matcher.match(before, [1, 0, 0], now)
    with pytest.raises(ValueError, match="max_distance"):
        stiction.ContactMatcher(max_distance=-1)
