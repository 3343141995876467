"""A contact problem that is given by its matrix, converted and ready for the compiled module."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from . import _core
from ._dispatch import precision_of
from ._queue import Queue, run_batch
from ._result import INVALID_INPUT, Result, result_of
from ._space import INT32, NUMPY, Array, Space


class MatrixProblem(NamedTuple):
    """With `row_starts`, `matrix` holds blocks. With two axes to `q`, it is a batch."""

    matrix: Array
    q: Array
    mu: Array = None
    lower: Array = None
    upper: Array = None
    scaled_by: Array = None
    row_starts: Array = None
    columns: Array = None

    def solve(
        self,
        space: Space,
        x: Array,
        symmetric: bool,
        options: Mapping[str, object],
        queue: Queue | None = None,
    ) -> Result:
        """`x` holds the warm start, and gets the answer."""
        arrays = space.export((*self, x))
        if x.ndim == 2:
            work = partial(_core.solve_matrices, arrays[:-1], symmetric, arrays[-1])
            kind = ("matrices", symmetric)
            return run_batch(space, x, len(x), work, options, queue, arrays=self, kind=kind)
        summary = _core.solve_matrix(arrays[:-1], symmetric, arrays[-1], space.place(), options)
        if summary[0] == INVALID_INPUT:
            # A GPU only says that something is bad. The CPU names it.
            self.on_host().solve(NUMPY, NUMPY.convert(x, precision_of(x), "x0"), False, FIRST_CHECK)
            raise ValueError("an array on the GPU has a bad value")
        return result_of(summary, x)

    def on_host(self) -> "MatrixProblem":
        types = [precision_of(self.q)] * 5 + [INT32] * 3
        arrays = (
            None if array is None else NUMPY.convert(array, dtype, name)
            for array, dtype, name in zip(self, types, self._fields, strict=True)
        )
        return MatrixProblem(*arrays)


# With these options a solve only checks its input, so that the CPU can name a bad value.
FIRST_CHECK = {"maxiter": 0, "tol": 0}
