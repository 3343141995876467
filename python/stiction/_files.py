"""The files that the command line reads. A format is recognised by its content."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from os import PathLike, fsdecode
from typing import Any, Generic, NamedTuple, TypeVar, Unpack

import numpy as np

from . import _core
from ._matrix_problem import MatrixProblem
from ._options import ContactOptions, Options
from ._result import Result, result_of, withdraw_success
from ._space import FLOAT64, NUMPY, Array, as_number

_DEFAULT_TOLERANCE = 1e-6

_Value = TypeVar("_Value")


class FileWarning(UserWarning):
    """A file's notice: something in it was left out, relaxed or assumed."""


def read(
    path: str | PathLike[str],
    rhs: str | PathLike[str] | None = None,
    *,
    relax_integers: bool = False,
) -> ContactFile | ProgramFile:
    """Reads an FCLIB, Siconos LCP, MPS or QPS file, or a Matrix Market file with q in `rhs`.

    A program with integer columns is refused, unless `relax_integers` takes them as real.
    """
    _require_readers()
    file = _core.read_problem(path, rhs, bool(relax_integers))
    _warn_of(file.notices, path)
    return ContactFile(file) if isinstance(file, _core.ContactFile) else ProgramFile(file)


class CostFile(NamedTuple):
    """The names are empty if the file has none."""

    costs: Array
    row_names: list[str]
    column_names: list[str]
    notices: list[str]


def read_costs(
    path: str | PathLike[str],
    *,
    header: bool | None = None,
    labels: bool | None = None,
    maximize: bool = False,
) -> CostFile:
    """Reads a cost matrix as CSV or in OR-Library form.

    `header` and `labels` say whether the first row and column hold names; unset, their contents
    decide, and numbers there that may be either names or costs are refused. With `maximize`,
    -inf too forbids a pair.
    """
    _require_readers()
    file = CostFile(*_core.read_costs(path, header, labels, bool(maximize)))
    _warn_of(file.notices, path)
    return file


def _warn_of(notices: list[str], path: str | PathLike[str]) -> None:
    for notice in notices:
        warnings.warn(f"{fsdecode(path)}: {notice}", FileWarning, stacklevel=3)


def _require_readers() -> None:
    if not hasattr(_core, "read_problem"):
        raise ImportError(
            "stiction was built without its file readers. Install libhdf5-dev, zlib1g-dev, "
            "libfmt-dev and libfast-float-dev, and then reinstall it with pip's --no-cache-dir."
        )


class ContactFile:
    """An LCP or a friction problem, as sparse as it was stored."""

    def __init__(self, file: _core.ContactFile) -> None:
        self._file = file
        self.kind = "friction" if file.is_friction else "lcp"
        self.notices = file.notices

    def dense(self) -> tuple[Array, ...]:
        """The arguments of solve_lcp or solve_friction. A 2D contact gains a third row."""
        problem, _ = self._dense()
        return problem[: 3 if self._file.is_friction else 2]

    def sparse(self) -> tuple[Array, Array, Array]:
        """The arguments of solve_friction, with W as SciPy's bsr_array."""
        from scipy.sparse import bsr_array

        problem, _ = self._sparse()
        blocks = (problem.matrix, problem.columns, problem.row_starts)
        return bsr_array(blocks, shape=(self._file.rows,) * 2), problem.q, problem.mu

    def solve(self, *, x0: Array = None, **options: Unpack[ContactOptions]) -> Result:
        """Solves it in the form that suits it. `x0` and `x` have the rows of the file."""
        x = self._file.from_file_order(NUMPY.start(x0, FLOAT64, (self._file.file_rows,)))
        form, asks_for_matrix = self._file.choose_form(options)
        if form == "matrix-free":
            result = result_of(self._file.solve_matrix_free(x, options), x)
            if asks_for_matrix:
                notice = "without a matrix W, it is solved on the CPU"
                warnings.warn(notice, FileWarning, stacklevel=2)
        else:
            problem, uncertainty = self._dense() if form == "dense" else self._sparse()
            result = _solve_within(problem, uncertainty, x, options)
        result.x = self._file.to_file_order(x)
        return result

    def _dense(self) -> tuple[MatrixProblem, float]:
        columns, q, mu, uncertainty = self._file.dense()
        return MatrixProblem(columns[:, : len(q)].T, q, mu), uncertainty

    def _sparse(self) -> tuple[MatrixProblem, float]:
        values, starts, columns, q, mu, uncertainty = self._file.sparse()
        return MatrixProblem(values, q, mu, row_starts=starts, columns=columns), uncertainty


def _solve_within(
    problem: MatrixProblem, uncertainty: float, x: Array, options: ContactOptions
) -> Result:
    """Leaves room in the tolerance for the rounding that eliminating M has left in W and q."""
    given = options.get("tol")
    tolerance = _DEFAULT_TOLERANCE if given is None else as_number(given, "tol")
    if tolerance > uncertainty:
        return problem.solve(NUMPY, x, False, {**options, "tol": tolerance - uncertainty})
    result = problem.solve(NUMPY, x, False, options)
    if result.success:
        withdraw_success(result, "Rounding in the elimination of M may exceed this tolerance.")
    return result


class _Cached(Generic[_Value]):
    """As functools.cached_property, which in Python 3.11 has a lock that a fork would inherit."""

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> _Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value


class ProgramFile:
    """½ xᵀP x + c·x + offset, with row_lower ≤ A x ≤ row_upper and lower ≤ x ≤ upper.

    It is maximised if `maximize` is true. The arrays are for reading: they do not change `solve`.
    """

    def __init__(self, file: _core.ProgramFile) -> None:
        self._file = file
        self._sign = -1.0 if file.maximize else 1.0
        self.name = file.name
        self.maximize = file.maximize
        self.notices = file.notices
        self._hessian, self._matrix, cost, offset, *bounds = file.arrays()
        self.c: Array = self._sign * cost
        self.offset = self._sign * offset
        self.row_lower, self.row_upper, self.lower, self.upper = bounds

    @_Cached
    def A(self) -> Array:
        """As SciPy's csc_array."""
        return _by_columns(self._matrix, (len(self.row_lower), len(self.c)))

    @_Cached
    def P(self) -> Array:
        """As SciPy's csc_array, without entries in a linear program."""
        return self._sign * _by_columns(self._hessian, (len(self.c),) * 2)

    @_Cached
    def row_names(self) -> list[str]:
        return self._file.row_names()

    @_Cached
    def column_names(self) -> list[str]:
        return self._file.column_names()

    def solve(self, *, x0: Array = None, **options: Unpack[Options]) -> Result:
        """`fun`, `duals` and `reduced_costs` are in the file's sense."""
        x = NUMPY.start(x0, FLOAT64, self.c.shape)
        duals, reduced_costs = np.zeros(len(self.row_lower)), np.zeros(len(x))
        summary = self._file.solve(x, duals, reduced_costs, options)
        result = result_of(summary, x)
        if result.status in (2, 3):
            result.ray = duals if result.status == 2 else x
            result.update(x=None, fun=None, duals=None, reduced_costs=None)
        else:
            result.fun = self._sign * summary[3]
            result.update(duals=self._sign * duals, reduced_costs=self._sign * reduced_costs)
        return result


def _by_columns(arrays: tuple[Any, ...], shape: tuple[int, int]) -> Array:
    from scipy.sparse import csc_array

    return csc_array(arrays, shape=shape, copy=True) if len(arrays[0]) else csc_array(shape)
