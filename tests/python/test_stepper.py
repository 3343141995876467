from typing import Any

import numpy as np
import pytest
from cases import UP, Array, Kind
from numpy.testing import assert_allclose, assert_array_equal

import stiction

G = 10
GRAVITY = [0, 0, -G, 0, 0, 0]
SECONDS = 1 / 60
ANSWERS = ("velocities", "corrections", "contact_forces", "row_forces")

in_both_precisions = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def stack(
    masses: list[float], dtype: Any = np.float64
) -> tuple[stiction.StepBodies, stiction.StepContacts]:
    """Unit cubes, each on four corners."""
    levels = np.arange(len(masses))
    centres = np.array([[0, 0, level + 0.5] for level in levels], dtype)
    inverse = 1 / np.array(masses, dtype)
    corners = [[x, y, level] for level in levels for x in (-0.5, 0.5) for y in (-0.5, 0.5)]
    above = levels.repeat(4)
    return (
        stiction.StepBodies(centres, inverse, 6 * inverse, acceleration=GRAVITY),
        stiction.StepContacts(above, above - 1, np.array(corners, dtype), UP, 0.5, id=above + 1),
    )


def move(bodies: stiction.StepBodies, result: stiction.Result) -> None:
    bodies.velocity = result.velocities
    bodies.centre += SECONDS * result.velocities[:, :3] + result.corrections[:, :3]


def bits_of(result: stiction.Result) -> list[bytes]:
    return [result[name].tobytes() for name in ANSWERS]


@in_both_precisions
def test_a_stack_rests_and_each_level_bears_the_weight_above(dtype: Any) -> None:
    bodies, contacts = stack([1, 2, 100], dtype)
    stepper = stiction.Stepper(dtype)
    for _ in range(30):
        result = stepper.step(SECONDS, bodies, contacts)
        bodies.velocity = result.velocities
    assert result.success and all(result[name].dtype == dtype for name in ANSWERS)
    assert_allclose(result.velocities, 0, atol=1e-3)
    loads = result.contact_forces[:, 2].reshape(3, 4).sum(axis=1)
    assert_allclose(loads, [103 * G, 102 * G, 100 * G], rtol=1e-3)
    [island] = result.islands
    assert (island.status_name, island.yields, island.first_body) == ("solved", False, 0)
    assert island.constraints == 12 and result.body_islands.tolist() == [0, 0, 0]


def test_a_ball_bounces_in_arrays_of_any_kind(kind: Kind) -> None:
    ball = stiction.StepBodies(kind.array([[0.0, 0, 1]]), 1, 1, [0, 0, -4, 0, 0, 0])
    floor = stiction.StepContacts(0, -1, kind.array([[0.0, 0, 0]]), UP, 0, restitution=0.5, id=7)
    result = stiction.Stepper().step(SECONDS, ball, floor)
    assert type(result.velocities) is type(ball.centre)
    assert_allclose(kind.host(result.velocities), [[0, 0, 2, 0, 0, 0]], atol=1e-2)


def test_a_soft_contact_sinks_by_its_load_over_its_stiffness() -> None:
    ball = stiction.StepBodies([[0, 0, 1]], 1, 1, acceleration=GRAVITY)
    floor = stiction.StepContacts(0, -1, [[0, 0, 0]], UP, 0.5, stiffness=1000, damping=50)
    stepper = stiction.Stepper()
    for _ in range(120):
        floor.gap = ball.centre[:, 2] - 1
        move(ball, stepper.step(SECONDS, ball, floor))
    assert_allclose(floor.gap, -G / 1000, rtol=1e-2)


@in_both_precisions
def test_a_pendulum_keeps_its_length_and_its_period(dtype: Any) -> None:
    angle = 0.1
    bob = stiction.StepBodies([[np.sin(angle), 0, -np.cos(angle)]], 1, 0, acceleration=GRAVITY)
    rod = stiction.StepRows(0, -1, np.zeros((1, 6)), id=1)
    stepper = stiction.Stepper(dtype)
    for _ in range(round(np.pi / np.sqrt(G) / SECONDS)):
        length = np.linalg.norm(bob.centre)
        rod.jacobian_a[:, :3] = bob.centre / length
        rod.error = length - 1
        result = stepper.step(SECONDS, bob, rows=rod)
        move(bob, result)
    assert_allclose(bob.centre, [[-np.sin(angle), 0, -np.cos(angle)]], atol=3e-3)
    assert_allclose(result.row_forces, -G * np.cos(angle), rtol=1e-2)


def test_a_motor_is_held_to_its_bound() -> None:
    cart = stiction.StepBodies([[0, 0, 0]], 1, 1)
    motor = stiction.StepRows(0, -1, [[1, 0, 0, 0, 0, 0]], target=5, lower=-3, upper=3)
    assert_allclose(stiction.Stepper().step(SECONDS, cart, rows=motor).row_forces, 3, rtol=1e-4)


@in_both_precisions
def test_the_same_steps_give_the_same_bits_after_restore(dtype: Any) -> None:
    bodies, contacts = stack([1, 2, 3, 4], dtype)
    stepper = stiction.Stepper(dtype)

    def push() -> list[list[bytes]]:
        bodies.velocity = 0
        bodies.velocity[3, 0] = 1
        steps = []
        for _ in range(5):
            result = stepper.step(SECONDS, bodies, contacts)
            bodies.velocity = result.velocities
            steps.append(bits_of(result))
        return steps

    cold = push()
    state = stepper.state()
    warm = push()
    assert warm != cold
    stepper.restore(state)
    assert push() == warm
    stepper.restore(stiction.StepState())
    assert push() == cold


def test_ids_keep_all_their_bits_in_float32() -> None:
    ids = [2**62 + 1, -1]
    contacts = stiction.StepContacts(0, -1, np.zeros((2, 3), np.float32), UP, 0.5, id=ids)
    assert contacts.id.tolist() == ids and contacts.mu.dtype == np.float32


def test_settings_change_between_steps() -> None:
    stepper = stiction.Stepper(tol=0, budget=2, threads=1)
    assert stepper.step(SECONDS, *stack([1, 1])).status_name == "unchecked"
    stepper.tol = 1e-3
    assert stepper.step(SECONDS, *stack([1, 1])).success


def test_without_constraints_a_body_falls() -> None:
    bodies, _ = stack([1])
    result = stiction.Stepper().step(0.5, bodies, stiction.StepContacts([], [], [], [], []))
    assert_array_equal(result.velocities, [[0, 0, -G / 2, 0, 0, 0]])
    assert result.contact_forces.shape == (0, 3) and result.row_forces.shape == (0,)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("a", 9, r"contacts\[0\] must join two different bodies"),
        ("normal", 0, r"contacts\[0\]\.normal"),
        ("gap", np.nan, "finite point, gap"),
        ("mu", -1, "must have a mu"),
    ],
)
def test_a_bad_contact_is_named_and_leaves_the_state(field: str, value: Array, cause: str) -> None:
    bodies, contacts = stack([1, 2])
    stepper, untroubled = stiction.Stepper(), stiction.Stepper()
    stepper.step(SECONDS, bodies, contacts)
    untroubled.restore(stepper.state())
    _, bad = stack([1, 2])
    setattr(bad, field, value)
    with pytest.raises(ValueError, match=cause):
        stepper.step(SECONDS, bodies, bad)
    expected = bits_of(untroubled.step(SECONDS, bodies, contacts))
    assert bits_of(stepper.step(SECONDS, bodies, contacts)) == expected


def test_bad_arguments_are_named() -> None:
    bodies, _ = stack([1])
    stepper = stiction.Stepper()
    wrong: Any = stiction.Bodies([[0, 0, 0]], 1, 1)
    with pytest.raises(ValueError, match="seconds must be finite and positive"):
        stepper.step(0, bodies)
    with pytest.raises(ValueError, match=r"bodies must be a stiction\.StepBodies"):
        stepper.step(SECONDS, wrong)
    with pytest.raises(ValueError, match=r"rows\[0\] has no finite force"):
        stepper.step(SECONDS, bodies, rows=stiction.StepRows(0, -1, [GRAVITY], lower=1, upper=0))
    with pytest.raises(ValueError, match="state must be"):
        stepper.restore(wrong)
    with pytest.raises(ValueError, match="id must hold whole numbers"):
        stiction.StepRows(0, -1, [GRAVITY], id=0.5)
    with pytest.raises(ValueError, match="budget must be finite"):
        stiction.Stepper(budget=-1)
    with pytest.raises(ValueError, match="float32 or float64"):
        stiction.Stepper(np.int32)
