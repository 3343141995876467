from typing import Any

import numpy as np
import pytest
from cases import UP, Array, Kind
from numpy.testing import assert_allclose, assert_array_equal

import stiction


def test_a_block_slides_and_its_fields_change_in_place(kind: Kind) -> None:
    bodies = stiction.Bodies(kind.array([[0.0, 0, 0]]), 0.5, 0, [3, 0, -1, 0, 0, 0])
    contacts = stiction.Contacts(0, -1, kind.array([[0.0, 0, 0]]), UP, 0.5)
    result = stiction.solve_bodies(bodies, contacts, tol=1e-10)
    assert result.success and result.device == kind.device
    assert_allclose(kind.host(result.x), [2, -1, 0], atol=1e-9)
    assert_allclose(kind.host(result.velocities), [[2.5, 0, 0, 0, 0, 0]], atol=1e-9)

    contacts.mu = 10
    bodies.velocity[0, 2] = -2
    contacts.tangents[0, 0, 1] = contacts.tangents[0, 1, 0] = 1
    assert_allclose(kind.host(stiction.solve_bodies(bodies, contacts).x), [4, 0, -6], atol=1e-4)
    assert kind.host(contacts.b).tolist() == [-1]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_it_is_the_problem_with_the_assembled_matrix(kind: Kind, dtype: Any) -> None:
    random = np.random.default_rng(0)
    centre, point = random.normal(size=(2, 3, 3))
    velocity, target = random.normal(size=(3, 6)), random.normal(size=(3, 3))
    mass, roots = random.uniform(1, 2, (3, 3)), random.normal(size=(3, 3, 3))
    inertia = roots @ roots.swapaxes(1, 2) + np.eye(3)
    frames = np.linalg.qr(random.normal(size=(3, 3, 3)))[0]
    a, b, mu = [0, 1, 2], [-1, 0, 1], [0.1, 0.2, 0.3]

    J, inverse = np.zeros((3, 3, 3, 6)), np.zeros((3, 6, 3, 6))
    for i in range(3):
        inverse[i, :3, i, :3], inverse[i, 3:, i, 3:] = np.diag(mass[i]), inertia[i]
        for body, sign in ((a[i], 1), (b[i], -1))[: 1 + (b[i] >= 0)]:
            J[i, :, body] = sign * np.hstack(
                [frames[i], np.cross(point[i] - centre[body], frames[i])]
            )
    jacobian, inverse_mass = J.reshape(9, 18), inverse.reshape(18, 18)
    W = jacobian @ inverse_mass @ jacobian.T + np.diag([0.5, 0.25, 0.25] * 3)
    x = stiction.solve_friction(W, jacobian @ velocity.ravel() - target.ravel(), mu, tol=1e-10).x
    assert np.count_nonzero(x) >= 6

    def given(array: Array) -> Array:
        return kind.array(array.astype(dtype))

    bodies = stiction.Bodies(given(centre), given(mass), given(inertia), given(velocity))
    contacts = stiction.Contacts(
        kind.array(a),
        b,
        given(point),
        given(frames[:, 0]),
        mu,
        target=given(target),
        compliance=0.5,
        tangent_compliance=0.25,
        tangents=given(frames[:, 1:]),
    )
    result = stiction.solve_bodies(bodies, contacts, tol=1e-5)
    assert kind.host(result.x).dtype == dtype
    assert_allclose(kind.host(result.x), x, atol=1e-3)
    after = velocity.ravel() + inverse_mass @ jacobian.T @ x
    assert_allclose(kind.host(result.velocities).ravel(), after, atol=1e-3)


def test_rows_with_bodies_of_another_precision(kind: Kind) -> None:
    bodies = stiction.Bodies(kind.array(np.zeros((3, 3), np.float32)), [1, 2, 4], [1, 1, 2])
    spin, push = [0, 0, 0, 0, 0, 1], [1, 0, 0, 0, 0, 0]
    rows = stiction.Rows([2, 1], -1, [spin, push], target=[3, 8], upper=[np.inf, 1])
    result = stiction.solve_bodies(bodies, rows=rows)
    assert_allclose(kind.host(result.x), [1.5, 1])
    assert_allclose(kind.host(result.velocities)[[2, 1], [5, 0]], [3, 2])


def test_an_articulation(kind: Kind) -> None:
    # A slider of mass 4 along z, which falls at 1 onto the ground.
    link = stiction.Bodies(kind.array([[0.0, 0, 0]]), 0, 0, [0, 0, -1, 0, 0, 0])
    column = np.array([[0, 0, 1.0, 0, 0, 0]])
    slider = stiction.Articulations([[0, 1]], [[0, 1]], 0, column, column / 4)
    contacts = stiction.Contacts(0, -1, [[0, 0, 0]], UP, 0)
    for worlds in (None, stiction.Worlds([1], 1, articulations=1, freedoms=1)):
        result = stiction.solve_bodies(link, contacts, articulations=slider, worlds=worlds)
        assert_allclose(kind.host(result.x), [4, 0, 0])
        assert_allclose(kind.host(result.joint_changes), [1])


def towers(heights: Array, kind: Kind) -> tuple[stiction.Bodies, stiction.Contacts, Array]:
    """Columns of unit masses that fall at 1, and how many each contact bears."""
    level = np.concatenate([np.arange(height) for height in heights])
    centre = kind.array(np.outer(level, UP).astype(float))
    bodies = stiction.Bodies(centre, 1, 1, [0, 0, -1, 0, 0, 0])
    contacts = stiction.Contacts(level, level - 1, centre, UP, 0.5)
    return bodies, contacts, np.repeat(heights, heights) - level


def test_worlds_are_solved_apart(kind: Kind) -> None:
    heights = np.arange(300) % 5 + 1
    bodies, contacts, load = towers(heights, kind)
    contacts.a[0] = 1
    result = stiction.solve_bodies(bodies, contacts, worlds=stiction.Worlds(heights, heights))
    assert result.status_name.tolist() == ["invalid_input"] + ["solved"] * 299
    assert_allclose(kind.host(result.x)[3::3], load[1:], atol=1e-3)
    assert_allclose(kind.host(result.velocities), 0, atol=1e-3)


def test_where_a_batch_is_cut_changes_no_bit() -> None:
    heights = np.arange(200) % 50 + 1
    bodies, contacts, _ = towers(heights, Kind(np.array))
    worlds = stiction.Worlds(heights, heights)
    one, many = (
        stiction.solve_bodies(bodies, contacts, worlds=worlds, maxiter=50, threads=threads)
        for threads in (1, 7)
    )
    assert_array_equal(one.x, many.x)


def test_a_frame_without_contacts(kind: Kind) -> None:
    bodies = stiction.Bodies(kind.array([[0.0, 0, 0]]), 1, 1, [1, 2, 3, 4, 5, 6])
    empty = stiction.Contacts([], [], kind.array(np.zeros((0, 3))), UP, 0.5)
    for contacts in (None, empty, stiction.Contacts([], [], [], [], [])):
        result = stiction.solve_bodies(bodies, contacts)
        assert result.success and kind.host(result.velocities).tolist() == [[1, 2, 3, 4, 5, 6]]


def test_bad_input_is_named(kind: Kind) -> None:
    bodies, contacts, _ = towers([2], kind)
    with pytest.raises(ValueError, match="the worlds have 3 bodies in all, but 2"):
        stiction.solve_bodies(bodies, contacts, worlds=stiction.Worlds([1, 2], 1))
    with pytest.raises(ValueError, match="must not be negative"):
        stiction.Worlds([3, -1])
    with pytest.raises(ValueError, match="bodies must be a stiction.Bodies"):
        stiction.solve_bodies(contacts, bodies)  # type: ignore[arg-type]
    with pytest.raises(ValueError, match=r"centre has shape \(3,\), but must have \(n, 3\)"):
        stiction.Bodies([0, 0, 0], 1, 1)
    with pytest.raises(ValueError, match="a must hold whole numbers"):
        contacts.a = 0.5
    with pytest.raises(AttributeError):
        contacts.friction = 1  # type: ignore[attr-defined]
    contacts.a = [0, 7]
    with pytest.raises(ValueError, match=r"contacts\[1\]"):
        stiction.solve_bodies(bodies, contacts)
