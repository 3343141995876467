"""The MuJoCo step against known answers, and against mj_step where they should agree."""

import copy
from typing import Any

import numpy as np
import pytest
from mujoco_models import (
    ARM,
    ARM_PARTS,
    FLOOR,
    GRIPPER,
    GRIPPER_PARTS,
    OPTIONS,
    free,
    load,
    mujoco,
    run,
)
from numpy.testing import assert_allclose, assert_array_equal

import stiction

every_layout = pytest.mark.parametrize("options", OPTIONS)


def seen_from(data: Any, frame: int | str, body: int | str) -> Any:
    return data.body(frame).xmat.reshape(3, 3).T @ (data.body(body).xpos - data.body(frame).xpos)


@pytest.mark.parametrize("integrator", ["Euler", "implicit", "implicitfast"])
@pytest.mark.parametrize("idle_row", [False, True])
def test_without_contacts_it_follows_mujoco(integrator: str, idle_row: bool) -> None:
    """A resting box elsewhere sends the arm through our own mass matrix and integration."""
    others = FLOOR + free(position="5 5 .05") if idle_row else ""
    model, ours = load(ARM + others, f'integrator="{integrator}"', ARM_PARTS)
    ours.qvel[5:11], ours.ctrl[:] = [0, 0, 0, 3, 10, 1], [0.5, 2]
    theirs = copy.copy(ours)
    run(model, ours, 500)
    mujoco.mj_step(model, theirs, 500)
    assert (ours.nefc > 0) == idle_row and ours.time == theirs.time
    for name, size in (("qpos", 13), ("qvel", 11), ("qacc", 11), ("act", 1), ("sensordata", 6)):
        own, other = getattr(ours, name)[:size], getattr(theirs, name)[:size]
        assert_allclose(own, other, rtol=0, atol=1e-10 if idle_row else 0, err_msg=name)


@every_layout
@pytest.mark.parametrize("condim", [3, 4, 6])
def test_a_box_holds_within_the_cone_and_slides_beyond(options: str, condim: int) -> None:
    # Along the diagonal, a pyramid would hold only 0.35.
    for slope, acceleration in ((0.49, 0), (0.6, 1)):
        pull = 10 * slope / np.sqrt(2)
        box = free(f'friction=".5" condim="{condim}"')
        model, data = load(FLOOR + box, f'{options} gravity="{pull} {pull} -10"')
        run(model, data, 500)
        assert_allclose(np.hypot(*data.qvel[:2]), acceleration * data.time, atol=1e-6)
        assert_allclose(data.qpos[2], 0.05, atol=1e-6)


@every_layout
def test_two_coefficients_and_none(options: str) -> None:
    pair = '<contact><pair geom1="floor" geom2="box" friction=".2 .6 0 0 0"/></contact>'
    slides = []
    for axis in range(2):
        model, data = load(FLOOR + free('name="box"'), options, pair)
        model.opt.gravity[:] = [4 * (axis == 0), 4 * (axis == 1), -10]
        run(model, data, 250)
        slides.append(data.qvel[axis] / data.time)
    assert_allclose(sorted(slides), [0, 2], atol=1e-5)
    model, data = load(FLOOR + free('condim="1"'), f'{options} gravity="1 0 -10"')
    run(model, data, 250)
    assert_allclose(data.qvel, [data.time, 0, 0, 0, 0, 0], atol=1e-6)


@every_layout
def test_spinning_and_rolling_friction(options: str) -> None:
    ball = 'size=".05" mass="1" friction="1 .002 .003" condim="{}"'
    inertia, weight = 0.4 * 0.05**2, 9.81
    for condim, spin, roll in ((3, 0, 0), (4, 0.002, 0), (6, 0.002, 0.003)):
        model, data = load(FLOOR + free(ball.format(condim)), options)
        data.qvel[5] = 30
        run(model, data, 100)
        assert_allclose(30 - data.qvel[5], spin * weight / inertia * data.time, atol=1e-4)
        mujoco.mj_resetData(model, data)
        data.qvel[[0, 4]] = 1, 20
        run(model, data, 100)
        slowing = roll * weight / (inertia + 0.05**2)
        assert_allclose(20 - data.qvel[4], slowing * data.time, atol=1e-4)


@every_layout
@pytest.mark.parametrize("soft", [False, True])
def test_sensors_and_contact_forces_read_the_weight(options: str, soft: bool) -> None:
    inside = """<site name="sole" type="box" size=".06 .06 .06"/>
        <body pos="0 0 .07"><geom size=".02" mass="2"/><site name="neck"/></body>"""
    sensors = '<sensor><touch site="sole"/><force site="neck"/></sensor>'
    model, data = load(
        FLOOR + free('mass="1"', inside=inside), f'{options} gravity="2 1 -10"', sensors
    )
    run(model, data, 500, soft=soft)
    assert_allclose(data.sensordata[0], 30, rtol=1e-3)
    assert_allclose(data.site("neck").xmat.reshape(3, 3) @ data.sensordata[1:], [-4, -2, 20], 1e-3)
    total, force = np.zeros(3), np.zeros(6)
    for index, contact in enumerate(data.contact):
        mujoco.mj_contactForce(model, data, index, force)
        total += force[:3] @ contact.frame.reshape(3, 3)
    assert_allclose(total, [-6, -3, 30], rtol=1e-3)
    product = np.zeros(model.nv)
    mujoco.mj_mulJacTVec(model, data, product, data.efc_force)
    assert_allclose(product, data.qfrc_constraint, atol=1e-9)


@every_layout
@pytest.mark.parametrize("mass", [0.002, 0.5, 5])
def test_a_waved_grasp_does_not_slip(options: str, mass: float) -> None:
    model, data = load(GRIPPER.format(mass), options, GRIPPER_PARTS)
    places = []

    def wave() -> None:
        ramp = min(data.time, 1) ** 2
        model.opt.gravity[2] = -9.81 * ramp
        data.ctrl[:] = 0.5 * ramp * np.sin(3 * data.time), 0.5 * ramp * np.sin(4 * data.time), 300
        places.append(seen_from(data, "palm", "box"))

    run(model, data, 2000, wave)
    assert np.ptp(places[500:], axis=0).max() < 1e-6


@pytest.mark.parametrize("drive", ["hinge", "mocap", "belt"])
def test_a_turntable_carries_a_box(drive: str) -> None:
    top = '<geom type="box" size=".4 .4 .02" mass="1e4" {}/>'
    table = {
        "hinge": f"<body><joint/>{top.format('')}</body>",
        "mocap": f'<body mocap="true">{top.format("")}</body>',
        "belt": "<body>" + top.format('surfacevel="0 0 0 0 0 2"') + "</body>",
    }[drive]
    model, data = load(table + free(position=".2 0 .07"))
    places = []

    def turn() -> None:
        if drive == "hinge":
            data.qvel[0] = 2
        elif drive == "mocap":
            data.mocap_quat[0] = np.cos(data.time), 0, 0, np.sin(data.time)
        places.append(seen_from(data, 1, 2))

    run(model, data, 2000, turn)
    assert_allclose(data.qvel[-1], 2, rtol=1e-3)
    if drive != "belt":
        assert np.ptp(places[500:], axis=0).max() < 1e-6


@every_layout
def test_a_fast_fall_is_stopped_at_the_surface(options: str) -> None:
    model, data = load(FLOOR + free(position="0 0 3") + free('size=".02"', "0 0 4"), options)
    heights = []
    run(model, data, 600, lambda: heights.append(data.qpos[[2, 9]] - [0.05, 0.12]))
    assert np.min(heights) > -1e-6
    assert_allclose(heights[-1], 0, atol=1e-5)


@every_layout
def test_limits_are_hard_and_dry_friction_holds(options: str) -> None:
    def slider(name: str, extra: str) -> str:
        joint = f'<joint name="{name}" type="slide" damping="1" {extra}/>'
        return f'<body>{joint}<geom size=".1" mass="1" contype="0"/></body>'

    ball = (
        '<body><joint type="ball" range="0 30"/><geom size=".05" pos=".3 0 0" contype="0"/></body>'
    )
    extras = ('range="-.2 1"', "", 'frictionloss="10.1"', "")
    sliders = "".join(slider(name, extra) for name, extra in zip("abcd", extras, strict=True))
    tendons = """<tendon><fixed range="-.6 1"><joint joint="b" coef="2"/></fixed>
        <fixed frictionloss="5.1"><joint joint="d" coef="2"/></fixed></tendon>"""
    model, data = load(sliders + ball, f'{options} gravity="0 0 -10"', tendons)
    lowest = np.zeros(4)
    run(model, data, 500, lambda: np.minimum(lowest, data.qpos[:4], out=lowest))
    assert_allclose(lowest, [-0.2, -0.3, 0, 0], atol=1e-7)
    assert_allclose(2 * np.arccos(data.qpos[4]), np.radians(30), atol=1e-6)


@every_layout
def test_a_pendulum_on_an_equality_stays_joined_and_keeps_its_energy(options: str) -> None:
    rod = free('type="capsule" size=".02" fromto="0 0 0 .5 0 0" mass="1"', "0 0 0")
    hinge = '<equality><connect body1="rod" anchor="0 0 0"/></equality>'
    model, data = load(rod.replace("<body", '<body name="rod"'), options, hinge)
    heights, gaps = [], []

    def watch() -> None:
        heights.append(data.xipos[1, 2])
        gaps.append(np.abs(data.qpos[:3]).max())

    run(model, data, 2500, watch)
    assert max(gaps) < 1e-5
    # The implicit integrators damp it a little, as they do without a constraint.
    assert -(1e-3 if "Euler" in options else 0.03) < max(heights[1500:]) < 1e-3


def test_a_weld_to_a_mocap_body_draws_as_in_mujoco() -> None:
    hand = free().replace("<body", '<body name="hand"')
    weld = '<equality><weld body1="goal" body2="hand"/></equality>'
    model, ours = load('<body name="goal" mocap="true"/>' + hand, parts=weld)
    ours.mocap_pos[0] = 0.1, 0.2, 0.3
    theirs = copy.copy(ours)
    run(model, ours, 20)
    mujoco.mj_step(model, theirs, 20)
    assert_allclose(ours.qpos, theirs.qpos, atol=1e-5)


def test_a_mocap_body_presses_with_a_bounded_force() -> None:
    press = '<body mocap="true" pos="0 0 .16"><geom type="box" size=".2 .2 .05"/></body>'
    model, data = load(FLOOR + press + free())
    forces = []

    def lower() -> None:
        data.mocap_pos[0, 2] = 0.16 - 0.02 * data.time
        forces.append(data.efc_force.max(initial=0))

    run(model, data, 500, lower)
    assert 10 < max(forces) < 1000 and np.abs(data.qvel).max() < 1e-6


@every_layout
def test_soft_contacts_sink_as_in_mujoco_and_do_not_creep(options: str) -> None:
    model, ours = load(FLOOR + free('solref=".05 1" priority="1"'), options)
    theirs = copy.copy(ours)
    run(model, ours, 1000, soft=True)
    mujoco.mj_step(model, theirs, 1000)
    assert 0.05 - theirs.qpos[2] > 3e-4
    assert_allclose(ours.qpos[2], theirs.qpos[2], atol=1e-7)
    model.opt.gravity[0] = 3
    places = []
    run(model, ours, 1500, lambda: places.append(ours.qpos[0]), soft=True)
    assert np.ptp(places[750:]) < 1e-8


def test_a_deep_overlap_is_undone_gradually_and_leaves_no_speed() -> None:
    model, data = load(
        FLOOR + free(position="0 0 .01") + free(position=".03 0 .08"), 'gravity="0 0 0"'
    )
    places = []
    run(model, data, 200, lambda: places.append(data.qpos.copy()))
    assert np.abs(np.diff(places, axis=0)).max() < 0.02
    assert data.contact.dist.min() > -1e-5
    assert np.abs(data.qvel).max() < 1e-3


def test_no_reset_adds_energy_or_blows_up() -> None:
    shapes = ["", 'size=".04"', 'type="capsule" size=".02 .06"', 'type="cylinder" size=".04 .03"']
    model, data = load(FLOOR + "".join(map(free, shapes)), 'gravity="0 0 0" integrator="implicit"')
    stepper, rng, solved = stiction.mujoco.Stepper(model), np.random.default_rng(0), 0

    def energy() -> float:
        inertia = np.c_[np.repeat(model.body_mass[1:, None], 3, 1), model.body_inertia[1:]]
        return float(inertia.ravel() @ data.qvel**2)

    for _ in range(100):
        mujoco.mj_resetData(model, data)
        data.qpos[:] = rng.normal(size=(4, 7)).ravel() * np.tile([0.03] * 3 + [1] * 4, 4)
        data.qvel[:] = rng.normal(size=model.nv)
        start = energy()
        for _ in range(50):
            solved += stepper.step(data).success
            assert energy() <= start * (1 + 1e-3)
    assert solved >= 0.99 * 100 * 50 and not data.warning.number.any()


def test_a_tower_too_large_for_dense_factors_stands() -> None:
    model, data = load(FLOOR + "".join(free(position=f"0 0 {0.05 + 0.1 * i}") for i in range(20)))
    run(model, data, 100)
    assert_allclose(data.qpos, model.qpos0, atol=1e-6)


def test_an_adhesion_actuator_keeps_its_own_reach() -> None:
    for height, holds in ((0.995, True), (0.98, False)):
        pad = '<body name="pad" pos="0 0 1.1"><geom type="box" size=".1 .1 .05" gap=".01"/></body>'
        sucker = '<actuator><adhesion body="pad" ctrlrange="0 1" gain="30"/></actuator>'
        model, data = load(pad + free(position=f"0 0 {height}"), parts=sucker)
        data.ctrl[0] = 1
        run(model, data, 100)
        assert_array_equal(abs(data.qpos[2] - 1) < 1e-5, holds)


@pytest.mark.parametrize("rider", ["slides", "rolls", "turns along"])
def test_a_spinning_wheel_does_not_lift_what_rides_on_it(rider: str) -> None:
    condim, spin = {"slides": (1, 0), "rolls": (3, -200), "turns along": (1, 50)}[rider]
    model, data = load(f"""
        <body><joint axis="0 1 0"/><geom size=".2" condim="{condim}"/></body>
        <body pos="0 0 .25"><joint type="slide"/><joint axis="0 1 0"/>
          <geom size=".05" condim="{condim}"/></body>""")
    data.qvel[:] = 50, 0, spin
    heights = []
    run(model, data, 200, lambda: heights.append(data.qpos[1]))
    assert_allclose(heights, 0, atol=1e-7)
    assert_allclose(data.qvel, [50, 0, spin], atol=1e-6)


@pytest.mark.parametrize("obstacle", ['size=".05"', 'type="box" size=".05 .05 .05"'])
@pytest.mark.parametrize("speed", [2, 20, 200])
def test_a_ball_is_deflected_only_by_what_it_meets(obstacle: str, speed: float) -> None:
    for clearance in (1e-3, -1e-3):
        ball = free('size=".02"', f"-.5 0 {0.07 + clearance}")
        model, data = load(f"<geom {obstacle}/>{ball}", 'gravity="0 0 0"')
        data.qvel[0] = speed
        run(model, data, 200)
        assert np.array_equal(data.qvel, [speed, 0, 0, 0, 0, 0]) == (clearance > 0)


@pytest.mark.parametrize("shape", ["", 'size=".05"'], ids=["box", "ball"])
def test_the_seams_of_a_floor_trip_nothing(shape: str) -> None:
    tile = '<geom type="box" size=".1 .1 .02" pos="{} 0 -.02" condim="1"/>'
    model, data = load(
        "".join(tile.format(0.2 * i) for i in range(9)) + free(f'{shape} condim="1"')
    )
    data.qvel[0] = 2.9
    run(model, data, 250)
    assert_allclose(data.qvel, [2.9, 0, 0, 0, 0, 0], atol=1e-4)


@pytest.mark.parametrize("condim", [3, 6])
def test_a_squeezed_body_moves_at_its_velocity(condim: int) -> None:
    wall = f'<geom type="box" size=".01 1 1" pos="{{}} 0 0" condim="{condim}"/>'
    model, data = load(wall.format(0.059) + wall.format(-0.059) + free('size=".05"', "0 0 0"))
    data.qvel[3] = 1
    velocities = []
    run(model, data, 100, lambda: velocities.append(data.qvel.copy()))
    path = model.opt.timestep * (np.sum(velocities[1:], axis=0) + data.qvel)
    assert_allclose([data.qpos[2], 2 * np.arcsin(data.qpos[4])], path[2:4], atol=1e-5)


def test_a_sensor_with_a_delay_reads_what_one_without_did() -> None:
    """Implicit damping makes the change of velocity differ from qacc."""
    body = '<body><joint type="slide" damping="100"/><geom size=".05"/><site name="s"/></body>'
    readings = []
    for delay in ("", 'delay=".01" nsample="10"'):
        sensor = f'<sensor><accelerometer site="s" {delay}/></sensor>'
        model, data = load(FLOOR + body, parts=sensor)
        data.qvel[0] = 1
        run(model, data, 10 if delay else 5)
        readings.append(data.sensordata)
    assert_allclose(readings[1], readings[0], atol=1e-9)


@pytest.mark.parametrize("radius", [0.01, 0.05, 0.3])
@pytest.mark.parametrize("spin", [10, 25, 50])
def test_a_body_that_whirls_on_an_equality_keeps_its_speed(radius: float, spin: float) -> None:
    ball = free(f'size="{radius}"', ".3 0 0").replace("<body", '<body name="ball"')
    pivot = '<equality><connect body1="ball" anchor="-.3 0 0"/></equality>'
    model, data = load(ball, 'gravity="0 0 0"', pivot)
    data.qvel[[1, 5]] = 0.3 * spin, spin
    run(model, data, 3000)
    assert 0.9 * spin < data.qvel[5] <= spin


@pytest.mark.parametrize("error", [0.01, 0.1, 0.4])
def test_closing_an_open_equality_leaves_no_speed(error: float) -> None:
    ball = free('size=".05"', ".3 0 0").replace("<body", '<body name="ball"')
    pivot = '<equality><connect body1="ball" anchor="-.3 0 0"/></equality>'
    model, data = load(ball, 'gravity="0 0 0"', pivot)
    data.qpos[1] = error
    run(model, data, 300)
    assert np.abs(data.efc_pos).max() < 1e-5 and np.abs(data.qvel).max() < 1e-3


def test_a_large_heap_gets_bounded_work_and_still_settles() -> None:
    rng = np.random.default_rng(0)
    sides = ("1 0 0", "-1 0 0", "0 1 0", "0 -1 0")
    wall = '<frame zaxis="{}"><geom type="plane" size="0 0 1" pos="0 0 -.2"/></frame>'
    cells = [(x, y, 0.06 + 0.11 * z) for x, y, z in np.ndindex(3, 3, 5)]
    boxes = "".join(free(position=f"{0.11 * x - 0.11} {0.11 * y - 0.11} {z}") for x, y, z in cells)
    model, data = load(FLOOR + "".join(map(wall.format, sides)) + boxes)
    data.qvel[:] = rng.normal(size=model.nv)
    stepper = stiction.mujoco.Stepper(model)
    iterations = [stepper.step(data).nit for _ in range(300)]
    # A few boxes that are apart from the heap are a small island, which may take all 300.
    assert np.percentile(iterations, 95) < 100 and max(iterations) <= 300
    assert data.contact.dist.min() > -1e-3 and np.abs(data.qvel).max() < 1
