"""The MuJoCo step's promises about its model, its data, threads, errors and releases."""

import copy
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pytest
from cases import assert_prints_what_it_says, data_folder, examples_in
from mujoco_models import FLOOR, free, load, mujoco
from numpy.testing import assert_array_equal

import stiction

HEAP = FLOOR + free() + free('size=".04"', ".01 0 .2") + free('condim="6"', "0 .02 .4")


@pytest.fixture
def callbacks() -> Iterator[None]:
    yield
    for name in ("control", "contactfilter"):
        getattr(mujoco, f"set_mjcb_{name}")(None)
    mujoco.set_mju_user_warning(None)


def bytes_of(model: Any) -> bytes:
    buffer = np.zeros(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, None, buffer)
    return buffer.tobytes()


def trajectory(stepper: Any, data: Any, steps: int = 200) -> Any:
    for _ in range(steps):
        stepper.step(data)
    return np.r_[data.qpos, data.qvel]


def test_the_model_is_left_unchanged() -> None:
    model, data = load(HEAP)
    before = bytes_of(model)
    trajectory(stiction.mujoco.Stepper(model), data)
    assert data.ncon > 0 and bytes_of(model) == before


def test_the_viewers_scene_gets_an_arrow_for_each_contact_force() -> None:
    model, data = load(FLOOR + free())
    trajectory(stiction.mujoco.Stepper(model), data)
    scene, options = mujoco.MjvScene(model, 100), mujoco.MjvOption()
    for flag in ("mjVIS_CONTACTFORCE", "mjVIS_CONTACTPOINT", "mjVIS_ISLAND"):
        options.flags[getattr(mujoco.mjtVisFlag, flag)] = True
    everything = mujoco.mjtCatBit.mjCAT_ALL
    mujoco.mjv_updateScene(model, data, options, None, mujoco.MjvCamera(), everything, scene)
    kinds = [geom.type for geom in scene.geoms[: scene.ngeom]]
    assert kinds.count(int(mujoco.mjtGeom.mjGEOM_ARROW)) == 4


@pytest.mark.parametrize("whole", [True, False], ids=["mj_resetData", "qpos and qvel"])
def test_after_a_reset_the_same_steps_give_the_same_bits(whole: bool) -> None:
    model, data = load(HEAP)
    stepper = stiction.mujoco.Stepper(model)
    first = trajectory(stepper, data)
    if whole:
        mujoco.mj_resetData(model, data)
    else:
        data.qpos[:], data.qvel[:] = model.qpos0, 0
    assert_array_equal(trajectory(stepper, data), first)


def test_a_list_on_threads_gives_the_bits_of_single_steps() -> None:
    model, data = load(HEAP)
    worlds = [copy.copy(data) for _ in range(7)]
    for index, world in enumerate(worlds):
        world.qvel[0] = 0.1 * index
    alone = [trajectory(stiction.mujoco.Stepper(model), copy.copy(world)) for world in worlds]
    stepper = stiction.mujoco.Stepper(model, threads=3)
    for _ in range(200):
        assert [report.success for report in stepper.step(worlds)] == [True] * 7
    assert_array_equal([np.r_[world.qpos, world.qvel] for world in worlds], alone)
    assert stepper.step([]) == []


def test_data_that_has_died_is_forgotten() -> None:
    model, data = load(HEAP)
    stepper = stiction.mujoco.Stepper(model)
    for _ in range(20):
        stepper.step(mujoco.MjData(model))
    stepper.step(data)
    assert len(stepper._known) == 1


CLOTH = '<flexcomp name="f" type="grid" count="2 2 1" dim="2"><edge equality="true"/></flexcomp>'


@pytest.mark.parametrize(
    ("world", "options", "parts", "name"),
    [
        (free(), 'integrator="RK4"', "", "integrator RK4"),
        (free(), 'integrator="discrete"', "", "integrator discrete"),
        (free(), "", '<option><flag sleep="enable"/></option>', "flag sleep"),
        (free(), "", '<option><flag fwdinv="enable"/></option>', "flag fwdinv"),
        (free('adhesion="1"'), "", "", "adhesion"),
        (CLOTH, "", "", "flex"),
    ],
)
def test_what_is_unsupported_is_named(world: str, options: str, parts: str, name: str) -> None:
    with pytest.raises(ValueError, match=name):
        stiction.mujoco.Stepper(load(world, options, parts)[0])


def test_bad_arguments_are_named_and_step_nothing() -> None:
    model, data = load(HEAP)
    stepper = stiction.mujoco.Stepper(model)
    for given, message in (
        (model, "must be a mujoco.MjData"),
        ([data, None], "must be a mujoco.MjData"),
        ([data, data], "twice"),
        ([data, load(free())[1]], "another model"),
    ):
        with pytest.raises(ValueError, match=message):
            stepper.step(given)
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_RK4
    with pytest.raises(ValueError, match="RK4"):
        stepper.step(data)
    assert data.time == 0
    with pytest.raises(ValueError, match="must be a mujoco.MjModel"):
        stiction.mujoco.Stepper(data)
    with pytest.raises(ValueError, match="tolerance"):
        stiction.mujoco.Stepper(model, tol=0)


@pytest.mark.usefixtures("callbacks")
@pytest.mark.parametrize("field", ["qpos", "qvel", "qfrc_applied"])
def test_a_value_that_is_not_finite_resets_the_data_as_in_mujoco(field: str) -> None:
    warnings: list[str] = []
    mujoco.set_mju_user_warning(warnings.append)
    model, data = load(HEAP)
    stepper = stiction.mujoco.Stepper(model)
    trajectory(stepper, data)
    getattr(data, field)[0] = np.nan
    stepper.step(data)
    assert len(warnings) == 1 and data.time == model.opt.timestep
    assert np.isfinite(trajectory(stepper, data)).all()


@pytest.mark.usefixtures("callbacks")
def test_callbacks_run_and_their_errors_arrive() -> None:
    model, data = load(HEAP)
    stepper, seen = stiction.mujoco.Stepper(model), []
    mujoco.set_mjcb_control(lambda *given: seen.append(given))
    stepper.step(data)
    assert seen == [(model, data)]
    mujoco.set_mjcb_control(lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        stepper.step(data)
    mujoco.set_mjcb_control(lambda *_: stepper.step(data))
    with pytest.raises(RuntimeError, match="must not call the stepper"):
        stepper.step(data)
    mujoco.set_mjcb_control(None)
    assert stepper.step(data).success


@pytest.mark.usefixtures("callbacks")
def test_a_contact_filter_in_python_needs_soft_contacts() -> None:
    model, data = load(FLOOR + free())
    mujoco.set_mjcb_contactfilter(lambda *_: 1)
    with pytest.raises(ValueError, match="mjcb_contactfilter"):
        stiction.mujoco.Stepper(model).step(data)
    assert trajectory(stiction.mujoco.Stepper(model, soft=True), data)[2] < 0


@pytest.mark.usefixtures("callbacks")
def test_too_little_memory_raises_or_warns_and_never_exits() -> None:
    warnings: list[str] = []
    mujoco.set_mju_user_warning(warnings.append)
    world = FLOOR + "".join(free(position=f"{0.01 * i} 0 .04") for i in range(4))
    errors = 0
    for size in range(2000, 60_000, 500):
        try:
            model, data = load(world, parts=f'<size memory="{size}"/>')
        except ValueError:
            continue  # The compiler needs more.
        try:
            trajectory(stiction.mujoco.Stepper(model), data, 3)
        except mujoco.FatalError:
            errors += 1
    assert errors > 0 and warnings


@pytest.mark.parametrize(
    ("prelude", "message"),
    [
        ("sys.modules['mujoco'] = None", "needs MuJoCo: pip install mujoco==4.2"),
        (
            "import mujoco; mujoco.mj_versionString = lambda: '3.3.0'",
            "MuJoCo 3.3.0 is installed, but stiction was built for MuJoCo 4.2",
        ),
    ],
)
def test_a_missing_or_other_release_is_refused_by_name(prelude: str, message: str) -> None:
    code = f"import sys; {prelude}\nimport stiction; print('imported'); stiction.mujoco"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ran.stdout == "imported\n" and "ImportError" in ran.stderr and message in ran.stderr


@pytest.mark.parametrize(
    "name", ["Go1 on 15°", "Robotiq shaken, 2 g", "Robotiq shaken, 5 kg", "Robotiq on a UR5e"]
)
def test_real_robots_do_not_slip(name: str) -> None:
    data_folder("mjcf")
    from bench_mujoco import run
    from mujoco_scenes import SCENES

    found = run("stiction", SCENES[name](), soft=False)
    assert found.slips.max() < 1e-5 and found.penetration < 5e-5 and found.solved >= 0.99


def test_the_manuals_examples_print_what_they_say(capsys: pytest.CaptureFixture[str]) -> None:
    assert_prints_what_it_says("\n".join(examples_in("mujoco.md")), capsys)
