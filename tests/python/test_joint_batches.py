"""Batches in joint space, and their time steps."""

from typing import Any

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from cases import Array, Kind
from joint_cases import joint_batch, world_of
from numpy.testing import assert_allclose, assert_array_equal

import stiction


def test_a_batch_agrees_with_single_solves(kind: Kind) -> None:
    batch = joint_batch(150)  # The CPU takes these in several chunks.
    result = stiction.solve_joint_space(**kind.arrays(batch), tol=1e-10, threads=2)
    assert result.success.all() and result.device == kind.device and result.error.max() <= 1e-10
    singles = [stiction.solve_joint_space(**world_of(batch, i), tol=1e-10) for i in range(150)]
    assert_allclose(kind.host(result.x), [single.x for single in singles], atol=1e-7)
    assert_allclose(kind.host(result.v), [single.v for single in singles], atol=1e-7)
    assert not stiction.solve_joint_space(**kind.arrays(batch), x0=result.x).nit.any()


def test_float32(kind: Kind) -> None:
    batch = joint_batch(4)
    narrow = {name: array.astype("f") for name, array in batch.items() if name != "scaled_by"}
    result = stiction.solve_joint_space(**batch | kind.arrays(narrow), tol=1e-4)
    assert result.success.all() and kind.host(result.v).dtype == np.float32
    assert_allclose(kind.host(result.v), stiction.solve_joint_space(**batch).v, atol=1e-3)


def test_what_lacks_the_axis_of_worlds_is_shared(kind: Kind) -> None:
    one, v = world_of(joint_batch(1), 0), joint_batch(3)["v"]
    blocks = [one["M"][:6, :6], one["M"][6:, 6:]]
    for M, J in (
        (scipy.linalg.block_diag(*blocks), one["J"]),
        (blocks, scipy.sparse.csr_array(one["J"])),
    ):
        shared: dict[str, Array] = one | {"M": M, "J": J, "mu": 0.5}
        result = stiction.solve_joint_space(**shared | {"v": kind.array(v)}, tol=1e-10)
        singles = [stiction.solve_joint_space(**shared | {"v": own}, tol=1e-10).x for own in v]
        assert_allclose(kind.host(result.x), singles, atol=1e-7)


def test_slots_past_a_worlds_counts_are_never_read(kind: Kind) -> None:
    batch, contacts, rows = joint_batch(4), [3, 1, 0, 2], [3, 2, 1, 0]
    expected = np.zeros((4, 12))
    for i in range(4):
        used = np.r_[: 3 * contacts[i], 9 : 9 + rows[i]]
        one = world_of(batch, i)
        one |= {name: one[name][used] for name in ("J", "target", "compliance")}
        one |= {name: one[name][: rows[i]] for name in ("lower", "upper", "scaled_by")}
        one["mu"] = one["mu"][: contacts[i]]
        expected[i, used] = stiction.solve_joint_space(**one, tol=1e-10).x
        batch["J"][i, np.setdiff1d(np.arange(12), used)] = np.nan
    result = stiction.solve_joint_space(
        **kind.arrays(batch), contact_counts=kind.array(contacts), row_counts=rows, tol=1e-10
    )
    assert result.success.all()
    assert_allclose(kind.host(result.x), expected, atol=1e-7)


def test_a_bad_world_spoils_no_other(kind: Kind) -> None:
    batch = joint_batch(6)
    good = stiction.solve_joint_space(**kind.arrays(batch))
    batch["v"][1, 0] = np.nan
    batch["M"][2] *= -1
    batch["mu"][3, 0] = -1
    result = stiction.solve_joint_space(**kind.arrays(batch), contact_counts=[3, 3, 3, 3, 4, 3])
    assert result.status_name.tolist() == ["solved", *["invalid_input"] * 4, "solved"]
    assert_array_equal(kind.host(result.x)[[0, 5]], kind.host(good.x)[[0, 5]])
    assert not kind.host(result.x)[1:5].any() and not kind.host(result.v)[1:5].any()


def test_batches_without_worlds_or_rows(kind: Kind) -> None:
    assert tuple(stiction.solve_joint_space(**kind.arrays(joint_batch(0))).x.shape) == (0, 12)
    result = stiction.solve_joint_space(np.eye(2), np.zeros((0, 2)), kind.array([[1.0, 2]]))
    assert result.success.all() and kind.host(result.v).tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda p: {"J": p["J"][:2]}, r"J has shape \(2, 12, 13\), but must have \(3, 12, 13\)"),
        (lambda p: {"J": p["J"].swapaxes(1, 2)}, "a column for each of M's 13"),
        (lambda p: {"M": p["M"][:, 1:]}, "must be square"),
        (lambda p: {"mu": np.ones((3, 5))}, "mu names 5 contacts"),
        (lambda p: {"contact_counts": [1, 2]}, r"contact_counts has shape \(2,\)"),
        (lambda p: {"row_counts": 0.5}, "row_counts must hold whole numbers"),
        (lambda p: world_of(p, 0) | {"row_counts": 1}, "counts are for a batch"),
        (lambda p: {"method": "pgs"}, "pgs cannot solve a batch in joint space"),
        (lambda p: {"time_limit": 1}, "a batch takes no time_limit"),
    ],
)
def test_bad_input_is_named(change: Any, message: str) -> None:
    batch = joint_batch(3)
    with pytest.raises(ValueError, match=message):
        stiction.solve_joint_space(**batch | change(batch))


def test_blocks_land_on_slopes_as_they_do_singly(kind: Kind) -> None:
    h, M, J = 0.01, 2 * np.eye(3), np.eye(3)
    gravity = np.array([[-10.0, 1, 0], [-10, 8, 0], [-5, 0, 1]])
    q, v = np.outer([0.02, 0, -0.001], [1, 0, 0]), np.zeros((3, 3))
    stepper, memory = stiction.Stepper(tol=1e-8), None
    singles = [stiction.Stepper(tol=1e-8) for _ in gravity]
    for _ in range(40):
        free = v + h * gravity
        result = stepper.step_joint_batch(
            h, memory, M, J, kind.array(free), mu=0.5, gap=q[:, :1], ids=[7]
        )
        assert result.success.all() and (memory is None or result.memory.forces is memory.forces)
        v, corrections, memory = kind.host(result.v), kind.host(result.corrections), result.memory
        for i, single in enumerate(singles):
            own = single.step_joint_space(h, M, J, free[i], mu=0.5, gap=q[i, 0], ids=[7])
            assert_allclose(v[i], own.v, atol=1e-7)
            assert_allclose(corrections[i], own.corrections, atol=1e-7)
        q = q + h * v + corrections
    assert memory is not None and kind.host(memory.ids).tolist() == [[7]] * 3
    assert_allclose(kind.host(memory.forces), [[20, -2, 0], [20, -10, 0], [10, 0, -2]], atol=1e-4)


def test_the_memory_is_all_that_a_step_remembers(kind: Kind) -> None:
    batch, stepper = kind.arrays(joint_batch(3)), stiction.Stepper()
    first = stepper.step_joint_batch(0.01, None, **batch, size=np.full(6, 0.1))
    saved = kind.host(first.memory.forces).copy()
    second = stepper.step_joint_batch(0.01, first.memory, **batch)

    saved[1] = 0
    memory = stiction.JointMemory(kind.array(saved))
    batch["v"][2] = np.nan
    again = stiction.Stepper().step_joint_batch(0.01, memory, **batch)
    assert_array_equal(kind.host(again.x)[0], kind.host(second.x)[0])
    assert_array_equal(kind.host(again.x)[1], kind.host(first.x)[1])
    assert again.status_name[2] == "invalid_input"
    assert_array_equal(kind.host(memory.forces)[2], saved[2])


@pytest.mark.parametrize(
    ("memory", "message"),
    [
        (np.zeros((3, 12)), "memory must be a stiction.JointMemory"),
        (stiction.JointMemory(np.zeros(12)), r"memory.forces has shape \(12,\)"),
        (stiction.JointMemory(np.zeros((3, 12), "f")), "rewritten in place"),
        (stiction.JointMemory(np.zeros((12, 3)).T), "rewritten in place"),
        (stiction.JointMemory(np.frombuffer(bytes(288)).reshape(3, 12)), "rewritten in place"),
        (stiction.JointMemory(np.zeros((3, 12)), np.zeros((3, 6), "i")), "ids only if"),
    ],
)
def test_bad_memory_is_named(memory: Any, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        stiction.Stepper().step_joint_batch(0.01, memory, **joint_batch(3))


def test_each_step_names_the_other_for_its_problems() -> None:
    with pytest.raises(ValueError, match="step_joint_batch"):
        stiction.Stepper().step_joint_space(0.01, **joint_batch(3))
    with pytest.raises(ValueError, match="step_joint_space"):
        stiction.Stepper().step_joint_batch(0.01, None, **world_of(joint_batch(1), 0))
