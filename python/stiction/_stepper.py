"""Time steps for any engine."""

import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._core import StepState
from ._dispatch import space_of
from ._joint_problem import JointProblem
from ._joint_step import JointMemory, step_batch
from ._queue import Queue
from ._result import Result, status_fields
from ._space import FLOAT32, FLOAT64, INT32, INT64, NUMPY, Array, as_number
from ._step_elements import StepBodies, StepContacts, StepRows


class IslandReport(NamedTuple):
    """How one island fared. It `yields` if constraints that cannot be met give way."""

    status_name: str
    method: str
    yields: bool
    error: float
    first_body: int
    constraints: int


class Stepper:
    """Finds the velocities of one time step after another. It remembers the forces of one world.

    `tol` is the error that each island should reach, and `budget` the factor on the work that a
    step may do. Both are attributes that may change between steps.
    """

    __slots__ = ("_dtype", "_lock", "_options", "_stepper", "budget", "tol")

    def __init__(
        self,
        dtype: DTypeLike = np.float64,
        *,
        tol: float = 1e-4,
        budget: float = 1,
        device: object = None,
        threads: int | None = None,
    ) -> None:
        self._dtype = np.dtype(dtype)
        if self._dtype not in (FLOAT32, FLOAT64):
            raise ValueError(f"dtype is {self._dtype}, but must be float32 or float64")
        self.tol = tol
        self.budget = budget
        self._lock = threading.Lock()  # A step runs without the GIL.
        self._options = {"device": device, "threads": threads}
        self._stepper = _core.Stepper(self._dtype == FLOAT32, *self._settings(), self._options)

    def step(
        self,
        seconds: float,
        bodies: StepBodies,
        contacts: StepContacts | None = None,
        rows: StepRows | None = None,
    ) -> Result:
        """Takes one step. Bad input raises ValueError, and leaves the state as it was.

        `velocities` and `corrections` have six numbers for each body. Move it by its correction,
        and by its velocity times `seconds`. `contact_forces` act on `a`, in world axes.
        """
        parts = {"bodies": bodies, "contacts": contacts, "rows": rows}
        kinds = (StepBodies, StepContacts, StepRows)
        for (name, part), kind in zip(parts.items(), kinds, strict=True):
            if not isinstance(part, kind) and (part is not None or kind is StepBodies):
                raise ValueError(f"{name} must be a stiction.{kind.__name__}")
        dtype = self._dtype
        elements = tuple(None if p is None else p._packed(NUMPY, dtype) for p in parts.values())
        answers = {
            "velocities": np.zeros((len(bodies), 6), dtype),
            "corrections": np.zeros((len(bodies), 6), dtype),
            "contact_forces": np.zeros((len(contacts or ()), 3), dtype),
            "row_forces": np.zeros(len(rows or ()), dtype),
            "body_islands": np.zeros(len(bodies), INT32),
        }
        with self._lock:
            summary = self._stepper.step(
                as_number(seconds, "seconds"), elements, tuple(answers.values()), *self._settings()
            )

        status, nit, error, device, factorisations, work, device_failure, islands = summary
        space = space_of(*(part._storage for part in parts.values() if part is not None))
        result = Result(
            {name: space.convert(array, array.dtype, name) for name, array in answers.items()},
            **status_fields(status),
            nit=nit,
            error=error,
            device=device,
            islands=[IslandReport(*island) for island in islands],
            factorisations=factorisations,
            work=work,
            device_failure=device_failure,
        )
        return space.publish(result)

    def step_joint_space(
        self,
        seconds: float,
        M: Array,
        J: Array,
        v: Array,
        target: Array = None,
        mu: Array = None,
        lower: Array = None,
        upper: Array = None,
        *,
        scaled_by: Array = None,
        compliance: Array = None,
        gap: Array = 0,
        ids: Array = None,
        size: float = 0.1,
    ) -> Result:
        """Takes one step of a mechanism, with the arguments of solve_joint_space.

        `gap` and `ids` have an entry for each contact and then for each bounded row. `size` is
        about the width of the smaller bodies. Move the joints by `corrections`, and by `v` times
        `seconds`.
        """
        dtype = self._dtype
        problem = JointProblem(M, J, v, target, mu, lower, upper, scaled_by, compliance)
        if problem.worlds():
            raise ValueError("M, J or v has an axis of worlds, which step_joint_batch takes")
        arrays = problem.on_host(dtype)
        shape = (len(arrays.mu) + len(arrays.lower),)
        names = (
            NUMPY.shaped(gap, dtype, shape, "gap"),
            None if ids is None else NUMPY.shaped(ids, INT64, shape, "ids"),
        )
        answers = {
            "v": np.empty_like(arrays.velocity),
            "corrections": np.empty_like(arrays.velocity),
            "x": np.empty_like(arrays.target),
        }
        with self._lock:
            status, nit, error, device, *_, islands = self._stepper.step_joint_space(
                as_number(seconds, "seconds"),
                tuple(arrays),
                names,
                as_number(size, "size"),
                tuple(answers.values()),
                *self._settings(),
            )
        space = problem.space(gap, ids)
        result = Result(
            {name: space.convert(array, dtype, name) for name, array in answers.items()},
            **status_fields(status),
            nit=nit,
            error=error,
            device=device,
            islands=[IslandReport(*island) for island in islands],
        )
        return space.publish(result)

    def step_joint_batch(
        self,
        seconds: float,
        memory: JointMemory | None,
        M: Array,
        J: Array,
        v: Array,
        target: Array = None,
        mu: Array = None,
        lower: Array = None,
        upper: Array = None,
        *,
        scaled_by: Array = None,
        compliance: Array = None,
        contact_counts: Array = None,
        row_counts: Array = None,
        gap: Array = None,
        ids: Array = None,
        size: Array = 0.1,
        queue: Queue | None = None,
    ) -> Result:
        """Takes the step of step_joint_space in each world of a batch, where its arrays are.

        `memory` is None at first, and then the last result's. It is rewritten in place, unless its
        arrays come through DLPack. `ids` are int32, and a negative one is not remembered. `size`
        may have an entry for each contact and bounded row. A world with a bad value keeps its
        memory, and its answers are zero.
        """
        problem = JointProblem(
            M, J, v, target, mu, lower, upper, scaled_by, compliance, contact_counts, row_counts
        )
        slots = {"gap": gap, "ids": ids, "size": size}
        numbers = (as_number(seconds, "seconds"), *self._settings())
        return step_batch(problem, self._dtype, memory, slots, numbers, queue, self._options)

    def state(self) -> StepState:
        """A cheap copy of the remembered forces, which never changes."""
        with self._lock:
            return self._stepper.state()

    def restore(self, state: StepState) -> None:
        """After this, the same steps give the same bits. StepState() forgets everything."""
        if not isinstance(state, StepState):
            raise ValueError("state must be a stiction.StepState")
        with self._lock:
            self._stepper.restore(state)

    def _settings(self) -> tuple[float, float]:
        return as_number(self.tol, "tol"), as_number(self.budget, "budget")
