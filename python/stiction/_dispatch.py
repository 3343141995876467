"""Finds the space and the precision that a call's arguments ask for."""

from functools import cache, partial
from typing import Any

import numpy as np

from ._space import FLOAT32, FLOAT64, NUMPY, Array, DType, Space, SpaceFinder, package_of


@cache
def _finder_for(kind: type) -> SpaceFinder | None:
    """PyTorch and CuPy are imported only once one of their arrays has been seen."""
    package = package_of(kind)
    if package == "torch":
        from ._torch import space_of_tensor

        return partial(space_of_tensor, space_of)
    if package.startswith("cupy"):
        from ._cupy import space_of_array

        return partial(space_of_array, space_of)
    return None


def space_of(*values: Array) -> Space:
    """That of the first array on a GPU, or else of a tensor, or else NumPy's."""
    space = NUMPY
    for value in values:
        kind: type = type(value)
        if kind is np.ndarray or value is None or (find := _finder_for(kind)) is None:
            continue
        found = find(value)
        if found.on_gpu:
            return found
        space = found
    return space


@cache
def _float_bytes(dtype: Any) -> int:
    """0 for a type that is not floating-point."""
    floating = getattr(dtype, "is_floating_point", False) or getattr(dtype, "kind", "") == "f"
    return int(dtype.itemsize) if floating else 0


def precision_of(first: Array, *others: Array) -> DType:
    """float32 if `first` is no wider, unless another is an array of float64."""
    if not 0 < _float_bytes(getattr(first, "dtype", None)) <= 4:
        return FLOAT64
    for value in others:
        if _float_bytes(getattr(value, "dtype", None)) > 4 and value.ndim > 0:
            return FLOAT64
    return FLOAT32
