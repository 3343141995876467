"""Sparse matrices in the compressed forms that the library reads."""

from ._space import FLOAT64, INT32, NUMPY, Array, DType, Space, package_of


def _on_host(matrix: Array) -> Array:
    return matrix.get() if package_of(type(matrix)) == "cupy.sparse" else matrix


def blocks_of(space: Space, matrix: Array, dtype: DType, name: str) -> tuple[Array, Array, Array]:
    """The values, row starts and columns of the 3 × 3 blocks: the matrix's own, if it has them."""
    if hasattr(matrix, "tocsr"):
        matrix = _on_host(matrix)
        if not (matrix.format == "bsr" and matrix.blocksize == (3, 3)):
            matrix = matrix.tocsr().tobsr((3, 3))
            matrix.sort_indices()
        elif not matrix.has_canonical_format:
            return blocks_of(space, matrix.tocsr(), dtype, name)
        values, starts, columns = matrix.data, matrix.indptr, matrix.indices
    else:
        from ._torch import blocks_of_tensor

        values, starts, columns = blocks_of_tensor(matrix)
    return (
        space.contiguous(space.convert(values, dtype, name)),
        space.contiguous(space.convert(starts, INT32, name)),
        space.contiguous(space.convert(columns, INT32, name)),
    )


def rows_of(matrix: Array, name: str) -> tuple[Array, Array, Array]:
    """The values, row starts and columns of the entries, on the host."""
    if hasattr(matrix, "tocsr"):
        matrix = _on_host(matrix).tocsr()
        values, starts, columns = matrix.data, matrix.indptr, matrix.indices
    else:
        matrix = matrix.detach().to_sparse_coo().coalesce().to_sparse_csr()
        values, starts, columns = matrix.values(), matrix.crow_indices(), matrix.col_indices()
    return (
        NUMPY.contiguous(NUMPY.convert(values, FLOAT64, name)),
        NUMPY.contiguous(NUMPY.convert(starts, INT32, name)),
        NUMPY.contiguous(NUMPY.convert(columns, INT32, name)),
    )
