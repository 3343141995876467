"""Times SciPy on the matrices of `stiction bench assignment`, and prints both as a Markdown table.

    stiction bench assignment --json | python3 scripts/bench_scipy.py

It waits for the end of its input, so that the two never compete for the machine, and fails if they
disagree on an optimum. It needs SciPy (python3-scipy).
"""

import functools
import json
import math
import statistics
import sys
import time
from typing import TypeAlias

import numpy
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

Floats: TypeAlias = NDArray[numpy.float64]

BATCH_SIDE = 32
BATCHES = {"batch-32": "uniform", "batch-32-geo": "geometric", "batch-32-tie": "tied"}
SECONDS_TO_REPEAT = 0.5


def random_units(count: int) -> Floats:
    """The SplitMix64 sequence, as in bench/assignment.cpp."""
    word = numpy.uint64
    z = numpy.arange(1, count + 1, dtype=word)
    z *= word(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        z ^= z >> word(shift)
        z *= word(factor)
    z >>= word(11)
    return z.astype(numpy.float64) * 2.0**-53


def costs(kind: str, rows: int, columns: int) -> Floats:
    if kind == "geometric":
        x, y = random_units(2 * (columns + rows)).reshape(-1, 2).T
        squares = (x[columns:, None] - x[:columns]) ** 2 + (y[columns:, None] - y[:columns]) ** 2
        return numpy.asarray(numpy.sqrt(squares))
    uniform = random_units(rows * columns).reshape(rows, columns)
    return 1 + numpy.floor(10 * uniform) if kind == "tied" else uniform


@functools.cache
def solve(case: str, size: int) -> tuple[float, float]:
    """The median of SciPy's seconds, and the sum of its optima."""
    count, side = (size, BATCH_SIDE) if case in BATCHES else (1, size)
    matrices = list(costs(BATCHES.get(case, case), count * side, side).reshape(count, side, side))
    times: list[float] = []
    while sum(times) < SECONDS_TO_REPEAT and len(times) < 25:
        start = time.thread_time()
        pairs = [linear_sum_assignment(matrix) for matrix in matrices]
        times.append(max(time.thread_time() - start, 1e-9))
    optima = (matrix[chosen].sum() for matrix, chosen in zip(matrices, pairs, strict=True))
    return statistics.median(times), math.fsum(optima)


def main() -> None:
    rows = [json.loads(line) for line in sys.stdin.readlines()]
    print("| Case | Size | Method | Device | Threads | ms | SciPy, ms | Ratio |")
    print("| --- | ---: | --- | --- | ---: | ---: | ---: | ---: |")
    for row in rows:
        cells = [row[name] for name in ("case", "size", "method", "device", "threads")]
        cells += [f"{1e3 * row['seconds']:.4g}", "", ""]
        if row["method"] in ("stiction", "from-host"):
            seconds, optimum = solve(row["case"], row["size"])
            if not math.isclose(optimum, row["objective"], rel_tol=1e-12):
                sys.exit(f"SciPy finds {optimum} for {row}")
            cells[-2:] = f"{1e3 * seconds:.4g}", f"{seconds / row['seconds']:.1f}"
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
