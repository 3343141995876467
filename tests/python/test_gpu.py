"""What only arrays on a GPU can show. The other tests run on them too."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pytest
import scipy.sparse
from cases import MIXED, cupy_on_gpu, friction_case, jax_on, kind_named, need_gpu, torch_on
from joint_cases import joint_batch
from numpy.testing import assert_allclose

import stiction

CYCLES = 200_000_000  # About a tenth of a second.
SPIN = """extern "C" __global__ void spin(long long cycles) {
  for (const long long begun = clock64(); clock64() - begun < cycles;) {}
}"""


@contextmanager
def own_stream(name: str) -> Iterator[Callable[[], None]]:
    """Makes current a stream that ignores the default one. The function queues a long kernel."""
    if name == "cupy":
        cupy = cupy_on_gpu()
        spin = cupy.RawKernel(SPIN, "spin")
        cupy.cuda.Device().synchronize()
        with cupy.cuda.Stream(non_blocking=True):
            yield lambda: spin((1,), (1,), (np.int64(CYCLES),))
    else:
        torch = torch_on("cuda")
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            yield lambda: torch.cuda._sleep(CYCLES)


@pytest.mark.parametrize("name", ["torch-cuda", "cupy"])
def test_a_solve_follows_the_work_on_its_stream(name: str) -> None:
    kind = kind_named(name)
    W, q, mu, x = (kind.array(array) for array in friction_case(MIXED))
    solves: list[Callable[[Any], Any]] = [
        lambda late: stiction.solve_friction(W, late, mu, tol=1e-10).x,
        lambda late: stiction.solve_friction(W, late[None], mu[None], tol=1e-10).x[0],
        lambda late: stiction.solve_assignment(late.reshape(3, 4)).row_duals,
        lambda late: stiction.fit_norm(W, late).x,
        lambda late: stiction.linprog(late, bounds=(-1, 1)).x,
    ]
    for solve in solves:
        expected = kind.host(2 * solve(q))
        late = kind.array(np.zeros(12))
        with own_stream(name) as delay:
            solve(late + 0)  # Allocating would wait for every stream, and hide a race.
            delay()
            late += q
            doubled = 2 * solve(late)
            late *= 0
            assert_allclose(kind.host(doubled), expected, atol=1e-8)
    assert_allclose(kind.host(solves[0](q)), kind.host(x), atol=1e-8)


@pytest.mark.parametrize("name", ["torch-cuda", "cupy"])
@pytest.mark.parametrize("queued", [False, True])
def test_a_joint_batch_follows_the_work_on_its_stream(name: str, queued: bool) -> None:
    kind, queue = kind_named(name), stiction.Queue() if queued else None
    p = kind.arrays(joint_batch(4))
    v, expected = p["v"], kind.host(2 * stiction.solve_joint_space(**p).v)
    p["v"] = 0 * v
    with own_stream(name) as delay:
        for _ in range(2):  # The first round allocates, which would hide a race.
            delay()
            p["v"] += v
            doubled = 2 * stiction.solve_joint_space(**p, queue=queue).v
            p["v"] *= 0
            assert_allclose(kind.host(doubled), expected, atol=1e-8)


@pytest.mark.parametrize("name", ["torch-cuda", "cupy"])
def test_a_queue_does_not_wait_for_its_stream(name: str) -> None:
    kind, queue = kind_named(name), stiction.Queue()
    p = kind.arrays(joint_batch(4))
    p["mu"] = 0.5
    with own_stream(name) as delay:
        kind.host(stiction.solve_joint_space(**p, queue=queue).success)
        for _ in range(20):
            delay()
        result = stiction.solve_joint_space(**p, queue=queue)
        if name == "cupy":
            assert not cupy_on_gpu().cuda.get_current_stream().done
        else:
            assert not torch_on("cuda").cuda.current_stream().query()
        assert kind.host(result.success).all()


@pytest.mark.parametrize("name", ["torch-cuda", "cupy"])
def test_a_borrowed_array_waits_for_its_producers_stream(name: str) -> None:
    class Borrowed:
        def __dlpack__(self, **keywords: Any) -> Any:
            return late.__dlpack__(**keywords)

        def __dlpack_device__(self) -> Any:
            return late.__dlpack_device__()

    kind = kind_named(name)
    q = np.array([-1.0, -2])
    source, late = kind.array(q), kind.array(0 * q)
    with own_stream(name) as delay:
        late += source  # Loading this kernel may wait for every stream, and hide a race.
        late *= 0
        delay()
        late += source
        # It reads the array on the default stream before it allocates, which may wait too.
        result = stiction.linprog(Borrowed(), bounds=(0, 1))
    assert_allclose(np.asarray(result.x), [1, 1], atol=1e-6)
    assert_allclose(result.fun, -3, atol=1e-6)


@pytest.mark.parametrize("name", ["torch-cuda", "cupy"])
def test_jax_arrays_mix_with_others(name: str) -> None:
    (jax, device), kind = jax_on("cuda"), kind_named(name)
    W, q, mu, x = (array.astype("f") for array in friction_case(MIXED))
    with own_stream(name):
        result = stiction.solve_friction(kind.array(W), jax.device_put(q, device), mu, tol=1e-5)
        assert_allclose(kind.host(result.x), x, atol=1e-3)
        result = stiction.solve_friction(jax.device_put(W, device), kind.array(q), mu, tol=1e-5)
    assert result.x.devices() == {device}
    assert_allclose(np.asarray(result.x), x, atol=1e-3)


@pytest.mark.parametrize("name", ["torch-cuda", "cupy"])
def test_a_start_owes_nothing_to_recycled_memory(name: str) -> None:
    kind = kind_named(name)
    M, q, x0 = (kind.array(array) for array in (np.eye(3), -np.ones(3), np.array([4.0, 5, 6])))
    for start, expected in ((None, [0, 0, 0]), (x0, [4, 5, 6])):
        litter = [q * 7 for _ in range(20)]
        del litter
        x = stiction.solve_lcp(M, q, x0=start, maxiter=0, tol=0).x
        assert kind.host(x).tolist() == expected
        x += 1
    assert kind.host(x0).tolist() == [4, 5, 6]


def test_a_solve_does_not_wait_for_other_streams() -> None:
    torch = torch_on("cuda")
    W, q, mu, _ = (torch.tensor(array, device="cuda") for array in friction_case(MIXED))
    torch.cuda.synchronize()
    own = torch.cuda.Stream()
    with torch.cuda.stream(own):
        stiction.solve_friction(W, q, mu)
    torch.cuda._sleep(10 * CYCLES)
    with torch.cuda.stream(own):
        assert stiction.solve_friction(W, q, mu).success
    assert not torch.cuda.default_stream().query()
    torch.cuda.synchronize()


def test_tensors_and_cupy_arrays_mix_across_streams() -> None:
    W, q, mu, x = friction_case(MIXED)
    for first, second in (("torch-cuda", "cupy"), ("cupy", "torch-cuda")):
        kind, other = kind_named(first), kind_named(second)
        matrix, source, late = kind.array(W), other.array(q), other.array(0 * q)
        with own_stream(first), own_stream(second) as delay:
            stiction.solve_friction(matrix, late, mu)
            delay()
            late += source
            result = stiction.solve_friction(matrix, late, mu, tol=1e-10)
            assert_allclose(kind.host(result.x), x, atol=1e-8)


@pytest.mark.parametrize("name", ["torch-cuda", "cupy"])
def test_a_large_matrix_is_not_copied(name: str) -> None:
    torch, cupy, rows = torch_on("cuda"), cupy_on_gpu(), 12_000
    W = torch.eye(rows, device="cuda") if name != "cupy" else cupy.eye(rows, dtype="f")
    stiction.solve_friction(W[:300, :300], -1, 0.5)
    free = torch.cuda.mem_get_info()[0]
    for matrix in (W, W.T, W[3:, 3:]):
        assert stiction.solve_friction(matrix, -1, 0.5).device == "cuda"
    assert free - torch.cuda.mem_get_info()[0] < W.nbytes / 4


@pytest.mark.filterwarnings("ignore:Sparse")
def test_sparse_matrices_on_the_gpu() -> None:
    tensors, arrays = kind_named("torch-cuda"), kind_named("cupy")
    sparse = pytest.importorskip("cupyx.scipy.sparse")
    W, q, mu, x = friction_case(MIXED)
    for kind, matrix in (
        (tensors, tensors.array(W).to_sparse_bsr((3, 3))),
        (tensors, tensors.array(W).to_sparse_csr()),
        (arrays, sparse.csr_matrix(scipy.sparse.csr_matrix(W))),
    ):
        result = stiction.solve_friction(matrix, q, mu, tol=1e-10)
        assert result.device == "cuda"
        assert_allclose(kind.host(result.x), x, atol=1e-8)
        result = stiction.linprog(q, A_eq=matrix, b_eq=W @ x, bounds=(None, None))
        assert_allclose(kind.host(result.x), x, atol=1e-5)


def test_host_arrays_go_to_the_gpu_only_when_asked() -> None:
    need_gpu()
    W, q, mu, x = friction_case(MIXED)
    for device, backend in ((None, "cpu"), ("auto", "cpu"), ("cuda", "cuda"), ("cuda:0", "cuda")):
        result = stiction.solve_friction(W, q, mu, device=device, tol=1e-10)
        assert result.device == backend
        assert_allclose(result.x, x, atol=1e-8)
    assert_allclose(stiction.solve_friction(W, [q, q], mu, device="cuda").x, [x, x], atol=1e-4)
    with pytest.raises(ValueError, match="device memory"):
        stiction.solve_friction(kind_named("torch-cuda").array(W), q, mu, device="cpu")
