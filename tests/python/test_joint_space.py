"""Problems and time steps in joint space."""

from typing import Any

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from cases import Array, Kind, data_folder, table_of
from numpy.testing import assert_allclose, assert_array_equal

import stiction

METHODS = ["auto", "pgs", "gradient", "newton", "interior-point", "admm"]


def error_of(p: dict[str, Array], x: Array) -> float:
    """The scaled error of one island, from a dense W and nothing of the library's."""
    J, contacts = p["J"], len(p["mu"])
    W = J @ np.linalg.solve(p["M"], J.T) + np.diag(p["compliance"])
    q = J @ p["v"] - p["target"]

    def residuals(x: Array) -> list[float]:
        u, found = W @ x + q, []
        for i, mu in enumerate(p["mu"]):
            own = slice(3 * i, 3 * i + 3)
            a = W[3 * i, 3 * i] * x[own]
            z = a - u[own] - [mu * np.hypot(*u[own][1:]), 0, 0]
            slip = np.hypot(*z[1:])
            if slip > mu * z[0]:
                normal = max((z[0] + mu * slip) / (1 + mu * mu), 0)
                z = normal * np.array([1, *(mu * z[1:] / (slip or 1))])
            found.append(float(np.linalg.norm(a - z)))
        for i, contact in enumerate(p["scaled_by"]):
            row = 3 * contacts + i
            factor = 1 if contact < 0 else abs(x[3 * contact])
            if np.abs(J[row]).max() > 1e-12:
                rho = W[row, row]
                lower, upper = (rho * factor * p[name][i] for name in ("lower", "upper"))
                found.append(abs(rho * x[row] - np.clip(rho * x[row] - u[row], lower, upper)))
        return found

    return max(residuals(x)) / (max(residuals(0 * x)) or 1)


def random_problem(seed: int, sizes: tuple[int, ...] = (7, 6, 3, 6)) -> dict[str, Array]:
    """Contacts between neighbouring blocks, a row of each kind, and one that joins all blocks."""
    rng = np.random.default_rng(seed)
    roots = [rng.normal(size=(size, size)) for size in sizes]
    blocks = [root @ root.T + len(root) * np.eye(len(root)) for root in roots]
    starts, contacts = np.cumsum([0, *sizes]), len(sizes) - 1
    J = np.zeros((3 * contacts + 5, starts[-1]))
    for i in range(contacts):
        J[3 * i : 3 * i + 3, starts[i] : starts[i + 2]] = rng.normal(
            size=(3, sum(sizes[i : i + 2]))
        )
    J[-5] = rng.normal(size=starts[-1])
    J[-4, 0] = J[-3, 1] = 1
    J[-2:, : starts[2]] = rng.normal(size=(2, starts[2]))
    v = rng.normal(size=starts[-1])
    return {
        "M": scipy.linalg.block_diag(*blocks),
        "J": J,
        "v": v,
        "target": np.r_[np.tile([1.0, 0, 0], contacts), 0.1, 0, 0.5, 0, 0] + np.maximum(J @ v, 0),
        "mu": rng.uniform(0.2, 0.9, contacts),
        "lower": np.array([-np.inf, -0.3, 0, -0.05, -5]),
        "upper": np.array([np.inf, 0.3, np.inf, 0.05, 5]),
        "scaled_by": np.array([-1, -1, -1, 0, 0]),
        "compliance": np.r_[np.tile([0.02, 0.01, 0.01], contacts), 0, 0, 0.1, 0, 0],
    }


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("sizes", [(7, 6, 3, 6), (6,) * 20], ids=["dense", "as bodies"])
def test_every_method_solves_cones_and_rows_together(method: str, sizes: tuple[int, ...]) -> None:
    for seed in range(4):
        p = random_problem(seed, sizes)
        result = stiction.solve_joint_space(**p, method=method)
        assert result.success and (method in ("auto", result.method))
        assert error_of(p, result.x) <= 1e-6
        assert_allclose(result.error, error_of(p, result.x), atol=1e-12)
        assert_allclose(result.v, p["v"] + np.linalg.solve(p["M"], p["J"].T @ result.x), atol=1e-12)


def test_blocks_and_sparse_matrices_give_the_same_bits() -> None:
    p = random_problem(1)
    dense = stiction.solve_joint_space(**p)
    blocks = [p["M"][a:b, a:b] for a, b in ((0, 7), (7, 13), (13, 16), (16, 22))]
    for M, J in (
        (blocks, scipy.sparse.csr_array(p["J"])),
        (np.asfortranarray(p["M"]), np.asfortranarray(p["J"])),
        (p["M"].tolist(), scipy.sparse.coo_array(p["J"])),
    ):
        p.update(M=M, J=J)
        assert_array_equal(stiction.solve_joint_space(**p).x, dense.x)
    assert stiction.solve_joint_space(**p, x0=dense.x).nit == 0


def test_a_sliding_block_in_each_kind_of_array(kind: Kind) -> None:
    M, J = kind.array(2 * np.eye(3, dtype=np.float32)), kind.array(np.eye(3, dtype=np.float32))
    result = stiction.solve_joint_space(M, J, [-1, 3, 0], mu=0.5)
    assert result.success and kind.host(result.x).dtype == np.float32
    assert_allclose(kind.host(result.x), [2, -1, 0], atol=1e-5)
    assert_allclose(kind.host(result.v), [0, 2.5, 0], atol=1e-5)


def test_without_rows_the_velocity_stays() -> None:
    result = stiction.solve_joint_space(np.eye(2), np.zeros((0, 2)), [1, 2])
    assert result.success and result.v.tolist() == [1, 2] and result.x.size == 0


def test_a_squeezed_body_is_infeasible() -> None:
    result = stiction.solve_joint_space([[1]], [[1], [-1]], [0], target=[1, 1])
    assert result.status_name == "infeasible" and np.abs(result.x).max() < 100


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda p: {"J": p["J"].T}, r"J has shape \(22, 14\), but must have a column for each"),
        (lambda p: {"M": np.tril(p["M"])}, "M must be symmetric"),
        (lambda p: {"M": -p["M"]}, "not positive definite, at row 6"),
        (lambda p: {"M": p["M"][:, :-1]}, "must be square"),
        (lambda p: {"v": p["v"][1:]}, r"v has shape \(21,\)"),
        (lambda p: {"v": p["v"] * np.nan}, r"velocity\[0\] is not finite"),
        (lambda p: {"mu": [0.5] * 5}, "mu names 5 contacts"),
        (lambda p: {"mu": -p["mu"]}, r"mu\[0\]"),
        (lambda p: {"lower": p["lower"][1:]}, r"lower has shape \(4,\), but must have \(5,\)"),
        (lambda p: {"upper": -1}, "bounded row 1 has lower -0.3 and upper -1"),
        (lambda p: {"scaled_by": 3}, r"scaled_by\[0\] is 3"),
        (lambda p: {"scaled_by": 1}, "contact 1 scales more than 3 rows"),
        (lambda p: {"compliance": np.arange(14)}, "tangents of contact 0 differ"),
        (lambda p: {"method": "lemke"}, "lemke"),
    ],
)
def test_bad_input_is_named(change: Any, message: str) -> None:
    p = random_problem(0)
    with pytest.raises(ValueError, match=message):
        stiction.solve_joint_space(**p | change(p))


def recorded_step(name: str) -> dict[str, Array]:
    with np.load(data_folder("robot-steps") / f"{name}.npz") as file:
        names = ("M", "J", "target", "mu", "lower", "upper", "scaled_by", "compliance")
        return {name: file[name] for name in names} | {"v": file["v_free"]}


@pytest.mark.parametrize("name", ["robotiq_shake-0619", "robotiq_heavy-0799", "ur5e_2f85-0222"])
def test_the_interior_point_method_finishes_a_redundant_grasp(name: str) -> None:
    p = recorded_step(name)
    result = stiction.solve_joint_space(**p, method="interior-point")
    assert result.success and error_of(p, result.x) <= 1e-6


def test_every_solvable_recorded_step_is_solved_from_zero() -> None:
    index = table_of(data_folder("robot-steps") / "index.tsv")
    rows = [row for row in index if row["solvable"] != "unknown"]
    assert rows
    for row in rows:
        p = recorded_step(row["file"])
        result = stiction.solve_joint_space(**p)
        assert result.success == (row["solvable"] == "yes"), row["file"]
        assert not result.success or error_of(p, result.x) <= 1e-6, row["file"]


@pytest.mark.parametrize("name", ["ur5e_2f85-0059", "ur5e_2f85-0220", "robotiq_shake-0619"])
def test_the_drift_of_a_closed_loop_does_not_cost_its_derivative(name: str) -> None:
    p = recorded_step(name)
    x = stiction.solve_joint_space(**p, tol=1e-8).x
    found = stiction.differentiate_joint_space(**p, x=x, v_gradient=np.ones_like(p["v"]))
    assert np.isfinite(found.v).all() and found.v.any()


def test_a_stepper_lands_a_block_on_a_slope_and_holds_it() -> None:
    stepper, h = stiction.Stepper(tol=1e-6), 0.01
    gravity, q, v = np.array([-10.0, 1, 0]), np.array([0.02, 0, 0]), np.zeros(3)
    places = []
    for _ in range(300):
        result = stepper.step_joint_space(
            h, 2 * np.eye(3), np.eye(3), v + h * gravity, mu=0.5, gap=q[0], ids=[7]
        )
        v = result.v
        q = q + h * v + result.corrections
        places.append(q)
        assert result.success and q[0] > -1e-8
    assert_allclose(places[-1], places[30], atol=1e-9)
    assert_allclose(result.x / h, [20, -2, 0], atol=1e-6)
    assert result.islands[0].constraints == 1


def test_any_argument_of_a_step_decides_the_kind_of_its_answer(kind: Kind) -> None:
    M = kind.array(2 * np.eye(3))
    result = stiction.Stepper().step_joint_space(0.01, M, np.eye(3), [-1, 0, 0], mu=0.5)
    assert type(result.x) is type(M)
    assert_allclose(kind.host(result.x), [2, 0, 0], atol=1e-3)
