"""The keyword arguments that solves share. The compiled module reads and checks them."""

from collections.abc import Callable
from typing import Literal, TypedDict

from ._core import Progress


class Options(TypedDict, total=False):
    tol: float | None
    maxiter: int | None
    time_limit: float | None
    method: str | None
    device: object
    threads: int | None
    callback: Callable[[Progress], object] | None


class ContactOptions(Options, total=False):
    miniter: int | None
    relaxation: float | None
    least_q_norm: float | None
    error_measure: Literal["scaled", "plain"] | None
    variant: str | None
