"""Problems in joint space, as the simulators of robots pose them."""

from typing import NamedTuple, Unpack

import numpy as np

from . import _core
from ._dispatch import precision_of, space_of
from ._options import ContactOptions
from ._result import Result, result_of
from ._space import INT32, NUMPY, Array, DType, package_of


class JointArrays(NamedTuple):
    """What the compiled module takes. A matrix in parts has its entries in `mass` or `jacobian`."""

    mass: Array
    block_sizes: Array
    jacobian: Array
    starts: Array
    columns: Array
    velocity: Array
    target: Array
    compliance: Array
    mu: Array
    lower: Array
    upper: Array
    scaled_by: Array


def _is_in_blocks(M: Array) -> bool:
    return isinstance(M, list | tuple) and len(M) > 0 and np.ndim(M[0]) == 2


def _mass_of(M: Array, dtype: DType) -> tuple[Array, Array, int]:
    """The entries, the sizes of the blocks or None, and the number of freedoms."""
    blocks = [NUMPY.matrix(block, dtype, "M") for block in (M if _is_in_blocks(M) else [M])]
    for block in blocks:
        if block.shape[-1] != block.shape[-2]:
            raise ValueError(f"M has shape {block.shape}, but must be square")
    if len(blocks) == 1 and blocks[0].ndim == 2:
        return blocks[0], None, len(blocks[0])
    if any(block.ndim != 2 for block in blocks):
        raise ValueError("M has three axes, but must be a matrix or a list of diagonal blocks")
    sizes = np.array([len(block) for block in blocks], INT32)
    return np.concatenate([block.ravel() for block in blocks]), sizes, int(sizes.sum())


def _jacobian_of(J: Array, dtype: DType, freedoms: int) -> tuple[tuple[Array, Array, Array], int]:
    """The entries with the starts and columns of a sparse J, and the number of rows."""
    sparse = package_of(type(J)) == "sparse"
    J = J.tocsr() if sparse else NUMPY.matrix(J, dtype, "J")
    if J.ndim != 2 or J.shape[1] != freedoms:
        raise ValueError(
            f"J has shape {J.shape}, but must have a column for each of M's {freedoms}"
        )
    if not sparse:
        return (J, None, None), len(J)
    parts = zip((J.data, J.indptr, J.indices), (dtype, INT32, INT32), strict=True)
    values, starts, columns = (NUMPY.contiguous(NUMPY.convert(*part, "J")) for part in parts)
    return (values, starts, columns), J.shape[0]


def _count_contacts(rows: int, mu: Array, *of_bounded_rows: Array) -> int:
    if mu is None:
        return 0
    if np.ndim(mu) > 0:
        contacts = len(mu)
        if 3 * contacts > rows:
            raise ValueError(f"mu names {contacts} contacts of three rows, but J has only {rows}")
        return contacts
    bounded = next((len(given) for given in of_bounded_rows if np.ndim(given) > 0), 0)
    if bounded > rows or (rows - bounded) % 3 != 0:
        raise ValueError(f"J has {rows} rows, of which {bounded} are bounded; contacts have three")
    return (rows - bounded) // 3


def joint_arrays(
    dtype: DType,
    M: Array,
    J: Array,
    v: Array,
    target: Array,
    mu: Array,
    lower: Array,
    upper: Array,
    scaled_by: Array,
    compliance: Array,
) -> JointArrays:
    mass, block_sizes, freedoms = _mass_of(M, dtype)
    jacobian, rows = _jacobian_of(J, dtype, freedoms)
    contacts = _count_contacts(rows, mu, lower, upper, scaled_by)
    bounded = rows - 3 * contacts

    def vector(value: Array, default: float, size: int, name: str, kind: DType = dtype) -> Array:
        return NUMPY.shaped(default if value is None else value, kind, (size,), name)

    return JointArrays(
        mass,
        block_sizes,
        *jacobian,
        NUMPY.shaped(v, dtype, (freedoms,), "v"),
        vector(target, 0, rows, "target"),
        vector(compliance, 0, rows, "compliance"),
        vector(mu, 0, contacts, "mu"),
        vector(lower, 0, bounded, "lower"),
        vector(upper, np.inf, bounded, "upper"),
        vector(scaled_by, -1, bounded, "scaled_by", INT32),
    )


def solve_joint_space(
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
    x0: Array = None,
    **options: Unpack[ContactOptions],
) -> Result:
    """Finds the impulses `x`, and the new joint velocities `v`, which are v + M⁻¹ Jᵀ x.

    M is a matrix, or a list of its diagonal blocks. J is dense or sparse. It has three rows
    (normal, tangent, tangent) for each entry of `mu`, and the rest are bounded rows, whose impulses
    lie between `lower` (default 0) and `upper` (default ∞). `scaled_by` names the contact whose
    normal impulse multiplies a row's bounds, or -1. A row's velocity is
    J v - target + compliance x.
    """
    first = M[0] if _is_in_blocks(M) else M
    dtype = precision_of(first, J, v, target, mu, lower, upper, compliance)
    arrays = joint_arrays(dtype, M, J, v, target, mu, lower, upper, scaled_by, compliance)
    x = NUMPY.start(x0, dtype, arrays.target.shape)
    after = np.empty_like(arrays.velocity)
    summary = _core.solve_joint_space(tuple(arrays), x, after, options)
    space = space_of(first, J, v, x0)
    result = result_of(summary, space.convert(x, dtype, "x"))
    result["v"] = space.convert(after, dtype, "v")
    return result
