"""Measures stiction's MuJoCo step beside mj_step, and prints the figures for docs/benchmarks.md.

bench_mujoco.py [--plot FILE] [--repeats COUNT] [--resets COUNT] [--soft] [PART_OF_A_NAME ...]
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import mujoco
import numpy as np
from mujoco_scenes import SCENES, Scene

import stiction

SOLVERS = ("stiction", "MuJoCo", "MuJoCo, no-slip")
SETTLING_SECONDS = 2
STEPS_AFTER_RESET = 200
# Radians or metres a second. No servo of these robots drives a joint nearly as fast.
BLOWN_UP_SPEED = 1000


@dataclass
class Run:
    seconds: Any
    slips: Any
    penetration: float
    solved: float


def stepping(solver: str, scene: Scene, soft: bool) -> Callable[[Any], Any]:
    """stiction takes the model as it is. MuJoCo gets the settings that it advises against slip."""
    if solver == "stiction":
        return stiction.mujoco.Stepper(scene.model, soft=soft).step
    options = scene.model.opt
    options.solver, options.cone = mujoco.mjtSolver.mjSOL_NEWTON, mujoco.mjtCone.mjCONE_ELLIPTIC
    options.impratio = 10
    options.noslip_iterations = 10 if solver.endswith("no-slip") else 0
    return partial(mujoco.mj_step, scene.model)


def run(solver: str, scene: Scene, soft: bool) -> Run:
    step, data = stepping(solver, scene, soft), scene.data
    seconds, points, depths, solved = [], [], [], 0
    for _ in range(scene.steps):
        scene.control()
        start = time.perf_counter()
        report = step(data)
        seconds.append(time.perf_counter() - start)
        solved += report is None or report.success
        if data.ncon > 0:
            depths.append(max((data.contact.includemargin - data.contact.dist).max(), 0))
        if scene.held is not None and data.time > SETTLING_SECONDS:
            points.append(scene.held())
    slips = np.linalg.norm(np.subtract(points, points[0]), axis=1) if points else np.zeros(0)
    return Run(np.array(seconds), slips, float(np.median(depths)), solved / scene.steps)


def compare(make: Callable[[], Scene], repeats: int, soft: bool) -> dict[str, Run]:
    """Runs repeat exactly, so each step gets the least of its times. The solvers take turns."""
    best: dict[str, Run] = {}
    for _ in range(repeats):
        for solver in SOLVERS:
            latest = run(solver, make(), soft)
            kept = best.setdefault(solver, latest)
            kept.seconds = np.minimum(kept.seconds, latest.seconds)
    return best


def millimetres(metres: float) -> str:
    return f"{float(f'{1e3 * metres:.2g}'):g}" if metres >= 1e-7 else "< 0.0001"


def row_of(name: str, runs: dict[str, Run]) -> str:
    ours, theirs = runs["stiction"], runs["MuJoCo"]
    cells = [
        name,
        *(millimetres(one.slips.max()) if len(one.slips) else "" for one in runs.values()),
        *(millimetres(one.penetration) for one in (ours, theirs)),
        f"{100 * ours.solved:.1f}%",
        *(f"{1e6 * one.seconds.mean():.0f}" for one in runs.values()),
        f"{ours.seconds.sum() / theirs.seconds.sum():.2f}",
    ]
    return f"| {' | '.join(cells)} |"


def scatter(scene: Scene, start: Any, rng: np.random.Generator) -> None:
    """Any pose within the joints' limits, with free bodies turned anyhow and sunk into things."""
    model, data = scene.model, scene.data
    mujoco.mj_resetData(model, data)
    data.qpos[:] = start
    for joint, at in enumerate(model.jnt_qposadr):
        if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_FREE:
            data.qpos[at : at + 3] += rng.normal(size=3) * 0.01
            data.qpos[at + 2] *= rng.uniform() if joint == 0 else 1
            data.qpos[at + 3 : at + 7] = rng.normal(size=4)
        elif model.jnt_limited[joint]:
            data.qpos[at] = rng.uniform(*model.jnt_range[joint])
    mujoco.mj_normalizeQuat(model, data.qpos)
    data.qvel[:] = rng.normal(size=model.nv) * 0.5


def resets(solver: str, scene: Scene, count: int, soft: bool) -> str:
    step, data = stepping(solver, scene, soft), scene.data
    start, rng = data.qpos.copy(), np.random.default_rng(1)
    peaks, solved = np.zeros(count), 0
    for index in range(count):
        scatter(scene, start, rng)
        for _ in range(STEPS_AFTER_RESET):
            scene.control()
            report = step(data)
            solved += report is not None and report.success
            peaks[index] = max(peaks[index], np.abs(data.qvel).max())
        if data.warning.number[mujoco.mjtWarning.mjWARN_BADQPOS :].any():
            peaks[index] = np.inf
    share = f", {100 * solved / count / STEPS_AFTER_RESET:.2f}% solved" if solved else ""
    blown = np.count_nonzero(peaks > BLOWN_UP_SPEED)
    return f"{solver}: {blown} blew up, peak speed {peaks.max():.0f}{share}"


def plot(results: dict[str, dict[str, Run]], path: str) -> None:
    import matplotlib.pyplot as plt

    names = ("Go1 on 15°", "Robotiq shaken, 0.5 kg", "Robotiq on a UR5e", "Turntable")
    if not (shown := [name for name in names if name in results]):
        raise SystemExit(f"--plot needs the table's row of one of these: {'; '.join(names)}")
    figure, panels = plt.subplots(
        1, len(shown), figsize=(11, 3.4), sharey=True, squeeze=False, layout="constrained"
    )
    for panel, name in zip(panels[0], shown, strict=True):
        for solver, one in results[name].items():
            furthest = 1e3 * np.maximum.accumulate(one.slips)
            seconds, style = np.linspace(0, 3, len(furthest)), "--" if "no-slip" in solver else "-"
            panel.semilogy(seconds[1:], furthest[1:], style, label=solver)
        panel.set(title=name, xlabel="Seconds", ylim=(1e-10, 1e3))
        panel.grid(alpha=0.3)
    panels[0, 0].set_ylabel("Furthest slip so far, mm")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--plot")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--resets", type=int, default=0, help="run these in place of the table")
    parser.add_argument("--soft", action="store_true")
    given = parser.parse_args()
    mujoco.set_mju_user_warning(lambda _: None)  # They are counted, and need no log file.
    results = {}
    for name, make in SCENES.items():
        if given.names and not any(part in name for part in given.names):
            continue
        try:
            if given.resets:
                counts = (
                    resets(solver, make(), given.resets, given.soft) for solver in SOLVERS[:2]
                )
                print(name, *counts, sep="; ", flush=True)
            else:
                results[name] = compare(make, given.repeats, given.soft)
                print(row_of(name, results[name]), flush=True)
        except FileNotFoundError as error:
            print(f"{name} is skipped: {error}")
    if given.plot:
        plot(results, given.plot)


if __name__ == "__main__":
    main()
