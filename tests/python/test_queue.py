"""Queued batches, and CUDA graphs of them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from cases import MIXED, Array, Kind, friction_case, kind_named, torch_on
from joint_cases import joint_batch, world_of
from numpy.testing import assert_allclose, assert_array_equal

import stiction

BATCHES = ["joint", "step", "friction", "lcp", "bodies"]


def batch_named(name: str, kind: Kind) -> tuple[Callable[[Any], Any], Array]:
    """A call that takes a queue or None, and an array that it reads, with a row for each world."""
    if name in ("joint", "step"):
        p = kind.arrays(joint_batch(4))
        del p["lower"]  # A default must not come from the host either.
        if name == "joint":
            return lambda queue: stiction.solve_joint_space(**p, queue=queue), p["v"]
        stepper, ids = stiction.Stepper(), kind.array(np.arange(6))
        return lambda queue: stepper.step_joint_batch(0.01, None, **p, ids=ids, queue=queue), p["v"]
    if name == "bodies":
        centre = kind.array([[0.0, 0, 1]] * 4)
        bodies = stiction.Bodies(centre, 1, 0, [3, 0, -1, 0, 0, 0])
        contacts = stiction.Contacts(0, -1, 0 * centre, [0, 0, 1], 0.5)
        worlds = stiction.Worlds([1] * 4, 1)
        return (
            lambda queue: stiction.solve_bodies(bodies, contacts, worlds=worlds, queue=queue),
            bodies.velocity,
        )
    cases = [friction_case(MIXED, seed) for seed in range(4)]
    W, q, _, _ = (kind.array(np.stack(arrays)) for arrays in zip(*cases, strict=True))
    if name == "lcp":
        return lambda queue: stiction.solve_lcp(W, q, upper=1.5, queue=queue), q
    return lambda queue: stiction.solve_friction(W, q, 0.5, queue=queue), q


def assert_same(kind: Kind, queued: Any, waited: Any) -> None:
    assert_array_equal(kind.host(queued.x), kind.host(waited.x))
    for name in ("success", "status", "nit", "error"):
        assert_array_equal(kind.host(queued[name]), waited[name])
    names = [stiction.Queue.STATUS_NAMES[index] for index in kind.host(queued.status_index)]
    assert names == waited.status_name.tolist()


@pytest.mark.parametrize("name", BATCHES)
def test_a_queue_gives_the_same_bits_with_verdicts_on_the_device(kind: Kind, name: str) -> None:
    (call, source), queue = batch_named(name, kind), stiction.Queue()
    first, expected = call(queue), call(None)
    source[2] = np.nan
    second = call(queue)
    assert_same(kind, first, expected)
    assert_same(kind, second, call(None))
    assert kind.host(second.success).tolist() == [True, True, False, True]


def test_each_shape_keeps_its_own_workspace(kind: Kind) -> None:
    queue = stiction.Queue()
    for worlds, tol in ((2, 1e-6), (5, 1e-6), (0, 1e-6), (2, 1e-8)):
        q = kind.array(-np.ones((worlds, 3)))
        result = stiction.solve_lcp(kind.array(np.eye(3)), q, queue=queue, tol=tol)
        assert_allclose(kind.host(result.x), np.ones((worlds, 3)))
    assert len(queue._workspaces) == 3


def test_worlds_of_other_counts_get_their_own_table(kind: Kind) -> None:
    centre, queue = kind.array([[0.0, 0, 1]] * 2), stiction.Queue()
    bodies = stiction.Bodies(centre, 1, 0, [0, 0, -1, 0, 0, 0])
    contacts = stiction.Contacts(0, -1, 0 * centre[:1], [0, 0, 1], 0.5)
    for counts in ([1, 0], [0, 1]):
        worlds = stiction.Worlds([1, 1], counts)
        result = stiction.solve_bodies(bodies, contacts, worlds=worlds, queue=queue)
        assert_allclose(kind.host(result.velocities)[:, 2] + 1, counts, atol=1e-6)


def test_what_cannot_be_queued_is_named() -> None:
    batch, queue = joint_batch(2), stiction.Queue()
    with pytest.raises(ValueError, match="a queue takes only batches"):
        stiction.solve_joint_space(**world_of(batch, 0), queue=queue)
    with pytest.raises(ValueError, match="a queue takes only batches"):
        stiction.solve_lcp([[1]], [1], queue=queue)
    with pytest.raises(ValueError, match="queue must be a stiction.Queue"):
        stiction.solve_joint_space(**batch, queue=True)  # type: ignore[arg-type]
    with pytest.raises(ValueError, match="a batch takes no callback"):
        stiction.solve_joint_space(**batch, queue=queue, callback=print)


def test_a_queue_refuses_host_arrays_beside_those_on_a_gpu() -> None:
    M = kind_named("torch-cuda").array(np.eye(2))
    with pytest.raises(ValueError, match="q is on the host"):
        stiction.solve_lcp(M, [[-1, -1]], queue=stiction.Queue())


@pytest.mark.parametrize("name", BATCHES)
def test_a_graph_replays_a_batch_with_changed_inputs(name: str) -> None:
    torch, kind = torch_on("cuda"), kind_named("torch-cuda")
    (call, source), queue = batch_named(name, kind), stiction.Queue()
    call(queue)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured = call(queue)
    # Neither a larger batch nor the release of other workspaces may move what the graph uses.
    larger = kind.arrays(joint_batch(500))
    stiction.solve_joint_space(**larger, queue=queue)
    stiction.release_memory()
    for factor in (1, 0.5, np.nan):
        source[1] *= factor
        graph.replay()
        assert_same(kind, captured, call(None))


def test_a_graph_carries_the_memory_of_its_steps() -> None:
    torch, kind = torch_on("cuda"), kind_named("torch-cuda")
    stepper, queue = stiction.Stepper(), stiction.Queue()
    p = kind.arrays(joint_batch(4))
    memory = stepper.step_joint_batch(0.01, None, **p, queue=queue).memory
    copy = stiction.JointMemory(memory.forces.clone())
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured = stepper.step_joint_batch(0.01, memory, **p, queue=queue)
    for _ in range(3):
        p["v"] *= 0.9
        graph.replay()
        assert_same(kind, captured, stepper.step_joint_batch(0.01, copy, **p))
        assert_array_equal(kind.host(memory.forces), kind.host(copy.forces))


def test_a_capture_without_a_first_call_says_so() -> None:
    torch = torch_on("cuda")
    call, _ = batch_named("joint", kind_named("torch-cuda"))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph), pytest.raises(ValueError, match="first make this call once"):
        call(stiction.Queue())
