from typing import Any

import numpy as np
import pytest
import scipy.sparse
from cases import MIXED, Array, friction_case, lcp_case, torch_on
from numpy.testing import assert_allclose

import stiction


class Tensors:
    def __init__(self, device: str) -> None:
        self.torch = torch_on(device)
        self.device = device

    def leaves(self, *arrays: Array) -> list[Array]:
        return [self.torch.tensor(a, device=self.device, requires_grad=True) for a in arrays]

    def check(self, function: Any, *arrays: Array) -> None:
        assert self.torch.autograd.gradcheck(function, self.leaves(*arrays), atol=1e-5, rtol=1e-4)


@pytest.fixture(params=["cpu", "cuda"])
def tensors(request: pytest.FixtureRequest) -> Tensors:
    return Tensors(request.param)


def impulses(W: Array, q: Array, mu: Array) -> Array:
    result = stiction.solve_friction(W, q, mu, tol=1e-13)
    assert np.all(result.success)
    return result.x


@pytest.mark.parametrize("states", [["stick"], ["slide"], ["separate"], MIXED], ids="-".join)
def test_friction(tensors: Tensors, states: list[str]) -> None:
    tensors.check(impulses, *friction_case(states)[:3])


def test_a_transposed_matrix_and_one_mu_for_all(tensors: Tensors) -> None:
    W, q, _, _ = friction_case(["slide", "slide"])
    tensors.check(lambda W, q, mu: impulses(W.T, q, mu), W.T.copy(), q, np.array(0.2))


def test_lcps(tensors: Tensors) -> None:
    M, q, _ = lcp_case(5)
    tensors.check(lambda M, q: stiction.solve_lcp(M, q, tol=1e-13).x, M, q)
    lower, upper = np.full(5, 0.1), np.array([0.3, 9, 9, 9, 9])
    tensors.check(lambda *arrays: stiction.solve_lcp(*arrays, tol=1e-13).x, M, q, lower, upper)


def test_batches(tensors: Tensors) -> None:
    cases = [friction_case([state], seed) for seed, state in enumerate(MIXED)]
    W, q, mu, _ = map(np.stack, zip(*cases, strict=True))
    tensors.check(impulses, W, q, mu)
    tensors.check(impulses, W[0], q, mu)


@pytest.mark.filterwarnings("ignore:Sparse")
def test_sparse_matrices(tensors: Tensors) -> None:
    W, q, mu, _ = friction_case(["slide", "stick"])
    tensors.check(lambda q, mu: impulses(scipy.sparse.csr_array(W), q, mu), q, mu)
    tensors.check(lambda W: impulses(W.to_sparse_coo(), q, mu), W)
    (dense,) = tensors.leaves(W)
    impulses(dense, q, mu).sum().backward()
    for sparse in (dense.detach().to_sparse_csr(), dense.detach().to_sparse_bsr((3, 3))):
        sparse.requires_grad_()
        (gradient,) = tensors.torch.autograd.grad(impulses(sparse, q, mu).sum(), sparse)
        assert_allclose(gradient.to_dense().cpu(), dense.grad.cpu(), atol=1e-9)


def test_float32(tensors: Tensors) -> None:
    arrays = friction_case(MIXED)[:3]
    wide, narrow = tensors.leaves(*arrays), tensors.leaves(*(a.astype("f") for a in arrays))
    for W, q, mu in (wide, narrow):
        stiction.solve_friction(W, q, mu).x.square().sum().backward()
    for exact, rounded in zip(wide, narrow, strict=True):
        assert_allclose(rounded.grad.cpu(), exact.grad.cpu(), atol=1e-3)


def test_a_failed_problem_has_no_gradient_unless_it_is_left_out(tensors: Tensors) -> None:
    M, q = tensors.leaves(np.array([[[2.0]], [[np.nan]]]), -np.ones((2, 1)))
    result = stiction.solve_lcp(M, q)
    with pytest.raises(ValueError, match="problem 1 of the batch has no gradient"):
        result.x.sum().backward(retain_graph=True)
    result.x[result.success].sum().backward()
    assert q.grad.tolist() == [[-0.5], [0]]

    M, q = tensors.leaves(*lcp_case(9)[:2])
    with pytest.raises(ValueError, match="the problem has no gradient"):
        stiction.solve_lcp(M, q, maxiter=1).x.sum().backward()


def test_impulses_that_are_not_unique_are_warned_of(tensors: Tensors) -> None:
    M, q = tensors.leaves(np.ones((2, 2)), -np.ones(2))
    x = stiction.solve_lcp(M, q, x0=0.5).x
    x.sum().backward(retain_graph=True)
    with pytest.warns(RuntimeWarning, match="not unique"):
        x[0].backward()


def test_it_follows_pytorchs_conventions(tensors: Tensors) -> None:
    M, q = tensors.leaves(*lcp_case(3)[:2])
    with tensors.torch.no_grad():
        assert not stiction.solve_lcp(M, q).x.requires_grad
    assert not stiction.linprog(q, M, q, bounds=(-9, 9)).x.requires_grad
    (stiction.solve_lcp(M, q).x.sum() * np.inf).backward()
    assert q.grad.isnan().all()
    x = stiction.solve_lcp(M, q).x
    M.detach().mul_(2)
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        x.sum().backward()
