# The compiled module. Its arrays are anything that DLPack can carry, already in the right type and
# layout, and it writes answers into those that it is given.

from collections.abc import Mapping
from os import PathLike
from typing import Any, TypeAlias, final

# Status, iterations, error, objective, seconds, method and back end.
_Summary: TypeAlias = tuple[int, int, float, float, float, str, str]
# Status, method, whether it yields, error, first body and constraints.
_Island: TypeAlias = tuple[str, str, bool, float, int, int]
# Status, iterations, error, back end, factorisations, work, device failure and islands.
_StepSummary: TypeAlias = tuple[int, int, float, str, int, float, str, list[_Island]]
_Place: TypeAlias = tuple[int, int]
_Options: TypeAlias = Mapping[str, object]
_Arrays: TypeAlias = tuple[Any, ...]
_Path: TypeAlias = str | PathLike[str]

VERSION: str
# Handlers by call and platform. It is None in a build without jaxlib.
XLA: dict[str, dict[str, object]] | None
# The release that stiction._mujoco was built for, or empty if there is no such module.
MUJOCO_RELEASE: str
STATUS_NAMES: list[str]
# By the bytes of a number and the name of a struct: its size, and its fields' offsets.
LAYOUTS: dict[int, dict[str, tuple[int, dict[str, int]]]]
# The same for the result that a queued batch writes for each problem.
RESULT_LAYOUT: tuple[int, dict[str, int]]

class DeviceError(RuntimeError): ...

@final
class Progress:
    @property
    def nit(self) -> int: ...
    @property
    def error(self) -> float: ...
    @property
    def seconds(self) -> float: ...

@final
class CurrentGpu:
    def __init__(self, index: int) -> None: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...

@final
class Workspace:
    def __init__(self) -> None: ...

def cuda_count() -> int: ...
def why_no_gpu() -> str: ...
def initialise(array: Any, source: Any, place: _Place) -> None: ...
def relabel(array: Any, gpu: int) -> Any: ...
def allocate(count: int, place: _Place) -> Any: ...
def copy_lines(
    to: int,
    source: int,
    lines: int,
    line_bytes: int,
    to_pitch: int,
    source_pitch: int,
    place: _Place,
) -> None: ...
def synchronize(place: _Place) -> None: ...
def release_memory() -> None: ...
def solve_matrix(
    problem: _Arrays, symmetric: bool, x: Any, place: _Place, options: _Options
) -> _Summary: ...
def solve_matrices(
    problem: _Arrays,
    symmetric: bool,
    x: Any,
    table: Any,
    workspace: Workspace | None,
    place: _Place,
    options: _Options,
) -> _Summary | None: ...
def differentiate(
    problem: _Arrays, x: Any, tolerance: float, x_gradient: Any, gradients: _Arrays
) -> float: ...
def solve_bodies(
    elements: _Arrays, motion: _Arrays, place: _Place, options: _Options
) -> _Summary: ...
def solve_worlds(
    elements: _Arrays,
    worlds: Any,
    motion: _Arrays,
    table: Any,
    workspace: Workspace | None,
    place: _Place,
    options: _Options,
) -> _Summary | None: ...
def solve_joint_space(problem: _Arrays, x: Any, v: Any, options: _Options) -> _Summary: ...
def solve_joint_batch(
    problem: _Arrays,
    x: Any,
    v: Any,
    table: Any,
    workspace: Workspace | None,
    place: _Place,
    options: _Options,
) -> _Summary | None: ...
def step_joint_batch(
    problem: _Arrays,
    slots: _Arrays,
    answers: _Arrays,
    numbers: tuple[float, float, float, float],
    table: Any,
    workspace: Workspace | None,
    place: _Place,
    options: _Options,
) -> _Summary | None: ...
def differentiate_joint_batch(
    problem: _Arrays,
    x: Any,
    seeds: _Arrays,
    gradients: _Arrays,
    tolerance: float,
    table: Any,
    place: _Place,
    options: _Options,
) -> _Summary: ...
def solve_assignment(
    costs: Any, maximize: bool, matching: _Arrays, resumes: bool, place: _Place, options: _Options
) -> _Summary: ...
def solve_assignments(
    costs: Any, maximize: bool, matching: _Arrays, table: Any, place: _Place, options: _Options
) -> _Summary: ...
def solve_stacked(
    hessian: _Arrays | None,
    cost: Any,
    inequalities: _Arrays | None,
    equalities: _Arrays | None,
    bounds: Any,
    answer: Any,
    place: _Place,
    options: _Options,
) -> _Summary: ...
def fit(
    matrix: Any,
    targets: Any,
    weights: Any,
    p: float | None,
    ridge: float,
    intercept: bool,
    x: Any,
    place: _Place,
    options: _Options,
) -> tuple[_Summary, str]: ...

@final
class ContactMatcher:
    def __init__(self, max_distance: float, max_angle: float) -> None: ...
    def match(
        self, previous: Any, previous_x: Any, contacts: Any, x: Any, matches: Any
    ) -> None: ...

@final
class StepState:
    def __init__(self) -> None: ...

@final
class Stepper:
    def __init__(
        self, single: bool, tolerance: float, budget: float, options: _Options
    ) -> None: ...
    def step(
        self, seconds: float, elements: _Arrays, answers: _Arrays, tolerance: float, budget: float
    ) -> _StepSummary: ...
    def step_joint_space(
        self,
        seconds: float,
        problem: _Arrays,
        names: _Arrays,
        size: float,
        answers: _Arrays,
        tolerance: float,
        budget: float,
    ) -> _StepSummary: ...
    def state(self) -> StepState: ...
    def restore(self, state: StepState) -> None: ...

@final
class ContactFile:
    @property
    def is_friction(self) -> bool: ...
    @property
    def rows(self) -> int: ...
    @property
    def file_rows(self) -> int: ...
    @property
    def notices(self) -> list[str]: ...
    def choose_form(self, options: _Options) -> tuple[str, bool]: ...
    def dense(self) -> tuple[Any, Any, Any, float]: ...
    def sparse(self) -> tuple[Any, Any, Any, Any, Any, float]: ...
    def to_file_order(self, x: Any) -> Any: ...
    def from_file_order(self, x: Any) -> Any: ...
    def solve_matrix_free(self, x: Any, options: _Options) -> _Summary: ...

@final
class ProgramFile:
    @property
    def maximize(self) -> bool: ...
    @property
    def name(self) -> str: ...
    @property
    def notices(self) -> list[str]: ...
    def row_names(self) -> list[str]: ...
    def column_names(self) -> list[str]: ...
    def arrays(self) -> tuple[_Arrays, _Arrays, Any, float, Any, Any, Any, Any]: ...
    def solve(self, x: Any, duals: Any, reduced_costs: Any, options: _Options) -> _Summary: ...

def read_problem(
    path: _Path, rhs: _Path | None, relax_integers: bool
) -> ContactFile | ProgramFile: ...
def read_costs(
    path: _Path, header: bool | None, labels: bool | None, maximize: bool
) -> tuple[Any, list[str], list[str], list[str]]: ...
