"""Measures what a call from Python costs beyond the library's own time, on tiny problems.

The overhead is the call's time less the `seconds` that it reports, as a median.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse

import stiction

Convert = Callable[[Any], Any]


def converter(kind: str) -> Convert:
    if kind == "numpy":
        return np.asarray
    if kind == "cupy":
        import cupy

        return lambda array: cupy.asarray(array)
    import torch

    return lambda array: torch.from_numpy(array).to(kind.removeprefix("torch-"))


def calls_on(convert: Convert) -> dict[str, Callable[[], Any]]:
    W, q, mu = map(convert, (np.eye(6) + 0.1, np.tile([-1, 0.5, 0], 2), np.full(2, 0.3)))
    c, A, b = map(convert, (np.array([-3.0, -5]), np.array([[3.0, 2], [1, 2]]), np.ones(2)))
    many_q, many_mu, P = map(convert, (-np.ones((8, 6)), np.ones((8, 2)), np.eye(2)))
    origin = convert(np.zeros((1, 3)))
    bodies = stiction.Bodies(origin, 1, 1, [1, 0, -1, 0, 0, 0])
    contacts = stiction.Contacts(0, -1, origin, [0, 0, 1], 0.5)
    blocks = scipy.sparse.bsr_array(np.eye(6) + 0.1, blocksize=(3, 3))
    calls: dict[str, Callable[[], Any]] = {
        "solve_lcp": lambda: stiction.solve_lcp(W, q),
        "solve_friction": lambda: stiction.solve_friction(W, q, mu),
        "  with x0 and options": lambda: stiction.solve_friction(W, q, mu, x0=q, tol=1e-4),
        "  as a batch": lambda: stiction.solve_friction(W, many_q, many_mu),
        "solve_bodies": lambda: stiction.solve_bodies(bodies, contacts),
        "solve_assignment": lambda: stiction.solve_assignment(W),
        "linprog": lambda: stiction.linprog(c, A, b),
        "quadprog": lambda: stiction.quadprog(P, c, A, b),
        "fit_norm": lambda: stiction.fit_norm(W, q),
    }
    if convert is np.asarray:
        calls["solve_friction, BSR"] = lambda: stiction.solve_friction(blocks, q, mu)
    return calls


def microseconds(call: Callable[[], Any], repeats: int) -> tuple[float, float]:
    """The overhead, and the library's own time."""
    overheads, solves = [], []
    for _ in range(repeats):
        begun = time.perf_counter()
        seconds = call()["seconds"]
        overheads.append(time.perf_counter() - begun - seconds)
        solves.append(seconds)
    return 1e6 * statistics.median(overheads), 1e6 * statistics.median(solves)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="+", choices=["numpy", "torch-cpu", "torch-cuda", "cupy"])
    parser.add_argument("--repeats", type=int, default=500)
    arguments = parser.parse_args()
    for kind in arguments.kinds:
        print(f"{kind:24}{'overhead, µs':>14}{'solve, µs':>12}")
        for name, call in calls_on(converter(kind)).items():
            overhead, solve = microseconds(call, arguments.repeats)
            print(f"  {name:22}{overhead:14.1f}{solve:12.1f}", flush=True)


if __name__ == "__main__":
    main()
