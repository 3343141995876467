import gc
import gzip
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from cases import FORMS, MIXED, Array, data_folder, friction_case, lcp_case, table_of
from numpy.testing import assert_allclose, assert_array_equal

import stiction


def read_contacts(path: Path, rhs: Path | None = None) -> stiction.ContactFile:
    file = stiction.read(path, rhs)
    assert isinstance(file, stiction.ContactFile)
    return file


def write_fclib(path: Path, form: str, dimensions: int, **arrays: Array) -> Path:
    h5py = pytest.importorskip("h5py", reason="h5py is not installed")
    with h5py.File(path, "w") as file:
        group = file.create_group(f"fclib_{form}")
        group["spacedim"] = [dimensions]
        for name, array in arrays.items():
            if array.ndim == 1:
                group[f"vectors/{name}"] = array
                continue
            matrix = scipy.sparse.csc_array(array)
            sizes = {
                "m": [array.shape[0]],
                "n": [array.shape[1]],
                "nz": [-1],
                "nzmax": [matrix.nnz],
            }
            entries = {"p": matrix.indptr, "i": matrix.indices, "x": matrix.data}
            for key, value in (sizes | entries).items():
                group[f"{name}/{key}"] = value
    return path


def test_fclib(tmp_path: Path) -> None:
    W, q, mu, x = friction_case(MIXED)
    file = read_contacts(write_fclib(tmp_path / "pile.hdf5", "local", 3, W=W, q=q, mu=mu))
    assert file.kind == "friction" and file.solve(x0=x).nit == 0
    assert_allclose(file.solve(tol=1e-10).x, x, atol=1e-8)
    dense, sparse = file.dense(), file.sparse()
    del file
    gc.collect()
    for ours, theirs in zip(
        (*dense, sparse[0].toarray(), *sparse[1:]), (W, q, mu) * 2, strict=True
    ):
        assert_array_equal(ours, theirs)


@pytest.mark.parametrize("filters", [{}, {"shuffle": True, "fletcher32": True}])
def test_fclib_that_h5py_packs_with_lzf(tmp_path: Path, filters: dict[str, bool]) -> None:
    h5py = pytest.importorskip("h5py", reason="h5py is not installed")
    q = np.tile([-1.0, 0, 0], 100)
    path = write_fclib(tmp_path / "packed.h5", "local", 3, W=np.eye(300), mu=np.ones(100))
    with h5py.File(path, "a") as file:
        packed = file.create_dataset("fclib_local/vectors/q", data=q, compression="lzf", **filters)
        assert packed.id.get_storage_size() < q.nbytes
    try:
        assert_array_equal(read_contacts(path).dense()[1], q)
    except ValueError as error:
        assert "compressed with 'lzf'" in str(error)
        pytest.skip("built without liblzf")


def test_a_2d_answer_has_the_files_rows(tmp_path: Path) -> None:
    arrays = {"W": np.eye(8), "q": np.tile([-2.0, 5], 4), "mu": np.full(4, 0.5)}
    file = read_contacts(write_fclib(tmp_path / "flat.hdf5", "local", 2, **arrays))
    assert_allclose(file.solve().x, [2, -1] * 4, atol=1e-5)


def test_a_global_problem_with_a_full_matrix_is_solved_without_it(tmp_path: Path) -> None:
    result = read_contacts(write_tray(tmp_path / "tray.hdf5", 700)).solve()
    assert result.success and result.method == "gradient"
    assert_allclose(result.x.reshape(-1, 3).sum(axis=0), [7, 0, 0], atol=1e-3)


def write_chain(path: Path, contacts: int, reach: int) -> Path:
    """Each contact is coupled to those within `reach` of it."""
    near = abs(np.subtract.outer(range(contacts), range(contacts))) <= reach
    W = np.kron(near / contacts + np.eye(contacts), np.eye(3))
    q = np.tile([-1.0, 0.2, 0], contacts)
    return write_fclib(path, "local", 3, W=W, q=q, mu=np.ones(contacts))


def write_tray(path: Path, contacts: int) -> Path:
    """All contacts are on one body, so W is full."""
    vectors = {"f": np.array([-7.0, 0, 0]), "w": np.zeros(3 * contacts), "mu": np.ones(contacts)}
    H = np.tile(np.eye(3), contacts)
    return write_fclib(path, "global", 3, M=np.eye(3) + 0.1, H=H, **vectors)


@pytest.mark.skipif("STICTION_PROGRAM" not in os.environ, reason="the program was not built")
@pytest.mark.parametrize(
    ("problem", "method", "variant", "form"),
    [
        ("chain", "pgs", "auto", "sparse"),
        ("chain", "pgs", "simd", "dense"),
        ("clique", "pgs", "auto", "dense"),
        ("chain", "pgs", "reference", "sparse"),
        ("tray", "auto", "auto", "matrix-free"),
        ("tray", "pgs", "reference", "dense"),
    ],
)
def test_the_form_is_the_command_lines(
    tmp_path: Path, problem: str, method: str, variant: str, form: str
) -> None:
    path, out = tmp_path / "problem.hdf5", tmp_path / "x.txt"
    if problem == "tray":
        write_tray(path, 700)
    else:
        write_chain(path, 30, reach=1 if problem == "chain" else 30)
    options = [f"--solver={method}", f"--variant={variant}", "--tol=0", "--max-iterations=2"]
    command = [os.environ["STICTION_PROGRAM"], "solve", str(path), "--device=cpu", *options]
    printed = subprocess.check_output([*command, "--json", f"--out={out}"])
    assert json.loads(printed)["form"] == form
    # Each form has its own order of updates, so two sweeps tell them apart.
    result = read_contacts(path).solve(method=method, variant=variant, tol=0, maxiter=2)
    assert_array_equal(result.x, np.loadtxt(out))


def test_a_matrix_is_not_formed_beyond_its_bound(tmp_path: Path) -> None:
    file = read_contacts(write_tray(tmp_path / "tray.hdf5", 4300))
    with pytest.warns(stiction.FileWarning, match="without a matrix"):
        assert file.solve(variant="reference", maxiter=2).method == "gradient"
    exact = file.solve(method="interior-point")
    assert exact.success and exact.method == "interior-point"


def test_matrix_market_and_siconos(tmp_path: Path) -> None:
    M, q, x = lcp_case(5)
    scipy.io.mmwrite(tmp_path / "m.mtx", M)
    np.savetxt(tmp_path / "q.txt", q)
    file = read_contacts(tmp_path / "m.mtx", tmp_path / "q.txt")
    assert_allclose(stiction.solve_lcp(*file.dense(), tol=1e-10).x, x, atol=1e-8)

    path = tmp_path / os.fsdecode(b"caf\xe9.dat.gz")
    path.write_bytes(gzip.compress(b"2 0 2 2\n2 2\n2 0\n1 4\n-5 -4\n"))
    assert_allclose(read_contacts(path).solve().x, [2, 1], atol=1e-5)
    with pytest.raises(ValueError, match="LCP"):
        read_contacts(path).sparse()


@pytest.mark.filterwarnings("ignore::stiction.FileWarning")
@pytest.mark.parametrize("row", table_of(FORMS / "expected.tsv"), ids=lambda row: row["file"])
def test_programs_have_the_command_lines_answers(row: dict[str, str]) -> None:
    if row["status"] == "refused":
        with pytest.raises(ValueError):
            stiction.read(FORMS / row["file"]).solve()
        return
    file = stiction.read(FORMS / row["file"])
    result = file.solve(tol=1e-8)
    assert isinstance(file, stiction.ProgramFile) and result.status_name == row["status"]
    if result.success:
        x = result.x
        assert result.fun == pytest.approx(float(row["objective"]), abs=1e-5)
        assert x @ (file.P @ x) / 2 + file.c @ x + file.offset == pytest.approx(result.fun)
        gradient = file.A.T @ result.duals + result.reduced_costs
        assert_allclose(file.P @ x + file.c, gradient, atol=1e-5)


def test_integer_columns_are_relaxed_only_if_asked() -> None:
    with pytest.raises(ValueError, match="relax_integers"):
        stiction.read(FORMS / "integer-markers.mps")
    with pytest.warns(stiction.FileWarning, match="relaxed"):
        file = stiction.read(FORMS / "integer-markers.mps", relax_integers=True)
    assert file.solve(tol=1e-8).fun == pytest.approx(-10.5)


def test_notices_are_warnings_at_the_callers_line(tmp_path: Path) -> None:
    (tmp_path / "pivot.csv").write_text("w,A,B,All\nx,4,1,5\ny,2,0,2\nAll,6,1,7\n")
    M = np.array([[2.0, 1, 0], [0, 2, 0], [0, 0, 1]])
    vectors = {"f": np.array([-1.0, -1, 0]), "w": np.zeros(3), "mu": np.zeros(1)}
    write_fclib(tmp_path / "half.h5", "global", 3, M=M, H=np.eye(3)[:, [1, 0, 2]], **vectors)
    with pytest.warns(stiction.FileWarning) as seen:
        table = stiction.read_costs(tmp_path / "pivot.csv")
        half = stiction.read(tmp_path / "half.h5")
    assert [str(warning.message) for warning in seen] == [
        f"{tmp_path / 'pivot.csv'}: {table.notices[0]}",
        f"{tmp_path / 'half.h5'}: {half.notices[0]}",
    ]
    assert {warning.filename for warning in seen} == {__file__}
    assert table.costs.tolist() == [[4, 1], [2, 0]]
    assert half.solve(tol=1e-9).x[0] == pytest.approx(0.5)


def test_a_programs_names_and_bounds() -> None:
    file = stiction.read(str(FORMS / "plain.mps"))
    assert isinstance(file, stiction.ProgramFile)
    assert (file.name, file.column_names) == ("FORM", ["X", "Y", "Z"])
    assert file.row_names == ["NEED", "CAP", "LINK"] and file.row_lower.tolist() == [4, -np.inf, -2]
    assert file.upper.tolist() == [3, np.inf, np.inf]


def test_costs(tmp_path: Path) -> None:
    (tmp_path / "jobs.csv").write_text(",dig,saw\nZoë,4,1\nBo,2,3\n", encoding="utf-8")
    table = stiction.read_costs(tmp_path / "jobs.csv")
    assert (table.row_names, table.column_names) == (["Zoë", "Bo"], ["dig", "saw"])
    assert table.costs.tolist() == [[4, 1], [2, 3]]


def test_a_bad_file_is_named(tmp_path: Path) -> None:
    (tmp_path / "noise").write_bytes(b"\xff\xfe\x80 noise")
    for read in (stiction.read, stiction.read_costs):
        for name in ("missing", "noise"):
            with pytest.raises(ValueError, match=name):
                read(tmp_path / name)


def test_real_files() -> None:
    for name in ("Box_Stacks-i0122-82-5", "Capsules-i100-1090", "FC2D_SliderCrankLagrangian00000"):
        assert stiction.read(data_folder("fclib") / f"{name}.hdf5").solve().success
    costs = stiction.read_costs(data_folder("assignment") / "assign100.txt.gz").costs
    assert stiction.solve_assignment(costs).fun == 305
