"""mujoco.mj_step with hard contacts and exact Coulomb friction.

stepper = stiction.mujoco.Stepper(model)
stepper.step(data)
"""

import operator
import threading
import weakref
from collections.abc import Sequence
from typing import Any, TypeAlias, overload

from . import _core
from ._space import as_number

_RELEASE = _core.MUJOCO_RELEASE
if not _RELEASE:
    raise ImportError(
        "this copy of stiction was built without MuJoCo. Build it again where MuJoCo 4.2 is "
        "installed, with STICTION_MUJOCO=ON."
    )
try:
    import mujoco
    from mujoco import mj_versionString  # A mere folder of that name would import too.
except ImportError as error:
    raise ImportError(f"stiction.mujoco needs MuJoCo: pip install mujoco=={_RELEASE}") from error

# MuJoCo's structs change between releases, so nothing compiled may see those of another.
if mj_versionString() != _RELEASE:
    raise ImportError(
        f"MuJoCo {mj_versionString()} is installed, but stiction was built for MuJoCo "
        f"{_RELEASE}: pip install mujoco=={_RELEASE}"
    )

from . import _mujoco  # noqa: E402
from ._mujoco import Report  # noqa: E402

__all__ = ["Report", "Stepper"]

_Model: TypeAlias = Any
_Data: TypeAlias = Any


class Stepper:
    """Steps any number of MjData of one model, and remembers the forces of each.

    Contacts, limits and equalities are hard. With `soft` they keep the model's solref and solimp,
    and only friction is exact. `tol` is the error that a solve should reach, and `threads` the most
    that a list of data gets. The model is never changed, and changes to it take effect at once.
    What it has that is not supported raises ValueError.
    """

    __slots__ = ("_busy", "_dead", "_known", "_lock", "_model", "_soft", "_stepper")

    def __init__(
        self, model: _Model, *, soft: bool = False, tol: float = 1e-6, threads: int | None = None
    ) -> None:
        if not isinstance(model, mujoco.MjModel):
            raise ValueError(f"model is a {type(model).__name__}, but must be a mujoco.MjModel")
        count = 0 if threads is None else operator.index(threads)
        self._model = model
        self._soft = bool(soft)
        self._stepper = _mujoco.Stepper(model._address, self._soft, as_number(tol, "tol"), count)
        self._lock = threading.RLock()  # A step runs without the GIL.
        self._busy = False
        # The data that have been stepped, by their addresses, and the addresses of those that died.
        self._known: dict[int, weakref.ref[_Data]] = {}
        self._dead: list[int] = []

    @overload
    def step(self, data: list[_Data] | tuple[_Data, ...]) -> list[Report]: ...
    @overload
    def step(self, data: _Data) -> Any: ...

    def step(self, data: _Data | Sequence[_Data]) -> Report | list[Report]:
        """In place of mujoco.mj_step(model, data). A list of MjData steps on threads.

        The Report has `success`, `status_name`, `error` and `nit`. Without success the step is
        still usable, and has added no energy.
        """
        # MuJoCo's bindings find a callback's model by its address, and ours is that of a copy.
        if not self._soft and mujoco.get_mjcb_contactfilter() is not None:
            raise ValueError("stiction's hard contacts do not support mjcb_contactfilter in Python")
        with self._lock:
            if self._busy:
                raise RuntimeError("a callback of MuJoCo's must not call the stepper that runs it")
            self._busy = True
            try:
                if isinstance(data, list | tuple):
                    return self._stepper.step_all([self._address_of(one) for one in data])
                return self._stepper.step(self._address_of(data))
            finally:
                self._busy = False

    def _address_of(self, data: _Data) -> int:
        if not isinstance(data, mujoco.MjData):
            raise ValueError(f"data is a {type(data).__name__}, but must be a mujoco.MjData")
        while self._dead:
            gone = self._dead.pop()
            self._known.pop(gone, None)
            self._stepper.forget(gone)
        address: int = data._address
        if address not in self._known:
            dead = self._dead
            self._known[address] = weakref.ref(data, lambda _: dead.append(address))
        return address
