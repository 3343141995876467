"""The calls from JAX into the compiled module, and the reading of what they report."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core

if _core.XLA is None:
    raise ImportError(
        "this copy of stiction was built without JAX. Build it again where jaxlib is installed, "
        "with STICTION_JAX=ON."
    )
try:
    import jax
    import jax.numpy as jnp
except ImportError as error:
    raise ImportError("stiction.jax and stiction.mjx need JAX: pip install jax") from error

Array: TypeAlias = Any

SOLVED = _core.STATUS_NAMES.index("solved")
INVALID_INPUT = _core.STATUS_NAMES.index("invalid_input")

# A Result is read as a row of 32-bit words. The status is the lowest byte of the first.
_WORDS = _core.RESULT_LAYOUT[0] // 4
_ITERATIONS, _ERROR = (_core.RESULT_LAYOUT[1][name] // 4 for name in ("nit", "error"))

for _name, _handlers in _core.XLA.items():
    for _platform, _handler in _handlers.items():
        jax.ffi.register_ffi_target(f"stiction_{_name}", _handler, platform=_platform)


class Batch(NamedTuple):
    """The first arguments of every call. All have the same leading axes, which count worlds.

    `target`, `compliance` and `scaled_by` may have a last axis of length 0, for none.
    """

    mass: Array
    jacobian: Array
    velocity: Array
    target: Array
    compliance: Array
    mu: Array
    lower: Array
    upper: Array
    scaled_by: Array

    def nothing(self, dtype: Any = None) -> Array:
        """What stands for an array that is not given."""
        return jnp.zeros((*self.velocity.shape[:-1], 0), dtype or self.velocity.dtype)


class Verdict(NamedTuple):
    """Of each world. `status` is an index into the names of the statuses."""

    status: Array
    error: Array
    nit: Array


def _number_of(words: Array, dtype: Any) -> Array:
    """A double that is not negative, from its two words. JAX may have no float64 to cast it to."""
    if dtype == np.float64:
        return jax.lax.bitcast_convert_type(words, dtype)
    low, high = words[..., 0], words[..., 1]
    exponent = ((high >> 20) & 0x7FF).astype(np.int32) - (1023 - 127)
    bits = exponent.astype(np.uint32) << 23 | (high & 0xFFFFF) << 3 | low >> 29
    number = jax.lax.bitcast_convert_type(bits, np.float32)
    return jnp.where(exponent <= 0, 0, jnp.where(exponent >= 255, np.inf, number))


def call(
    name: str,
    batch: Batch,
    arguments: Sequence[Array],
    *,
    rewritten: Sequence[Array] = (),
    answers_like: Sequence[Array],
    tolerance: float,
    effort: float = 0,
) -> tuple[list[Array], Verdict]:
    """Returns new values of the `rewritten` arrays, and then the answers."""
    velocity = batch.velocity
    shapes = [jax.ShapeDtypeStruct(like.shape, like.dtype) for like in (*rewritten, *answers_like)]
    shapes.append(jax.ShapeDtypeStruct((*velocity.shape[:-1], _WORDS), np.uint32))
    first = len(batch) + len(arguments)
    *answers, words = jax.ffi.ffi_call(
        f"stiction_{name}",
        shapes,
        vmap_method="broadcast_all",
        input_output_aliases={first + index: index for index in range(len(rewritten))},
    )(*batch, *arguments, *rewritten, tolerance=np.float64(tolerance), effort=np.float64(effort))
    return answers, Verdict(
        (words[..., 0] & 0xFF).astype(np.int32),
        _number_of(words[..., _ERROR : _ERROR + 2], velocity.dtype),
        words[..., _ITERATIONS].astype(np.int32),
    )


def replace_where(worlds: Array, value: Array, array: Array) -> Array:
    """`array`, with `value` in those worlds."""
    return jnp.where(worlds.reshape(worlds.shape + (1,) * (array.ndim - worlds.ndim)), value, array)


def tolerance_of(tol: float | None, dtype: Any) -> float:
    if tol is None:
        return 1e-6 if dtype == np.float64 else 1e-4
    if isinstance(tol, jax.core.Tracer) or not 0 < tol < 1:
        raise ValueError(f"tol is {tol}, but must be a number between 0 and 1 that is not traced")
    return float(tol)
