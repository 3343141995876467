"""The MJX step as a program uses it: in float32, under jit, vmap and scan."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pytest
from cases import assert_prints_what_it_says, examples_in
from numpy.testing import assert_allclose, assert_array_equal
from with_jax import jax, jnp

import stiction

mujoco = pytest.importorskip("mujoco", reason="MuJoCo is not installed")
mjx = pytest.importorskip("mujoco.mjx", reason="MJX is not installed")
scenes = pytest.importorskip("mjx_scenes")

BALL = '<body pos="0 0 .1"><freejoint/><geom size=".1" {}/></body>'


def load(world: str, parts: str = "") -> Any:
    xml = f"<mujoco><worldbody>{world}</worldbody>{parts}</mujoco>"
    return mjx.put_model(mujoco.MjModel.from_xml_string(xml))


def fresh(model: Any, worlds: int, **options: Any) -> Any:
    data = jax.tree.map(lambda leaf: np.stack([leaf] * worlds), mjx.make_data(model))
    return stiction.mjx.with_memory(model, data, **options)


@cache
def gripper() -> tuple[Any, Callable[[Any, Any], Any]]:
    """Four worlds at their start, and 0.2 s of a grasp in which each turns its arm by an angle."""
    model = mjx.put_model(mujoco.MjModel.from_xml_string(scenes.GRIPPER))

    def grasp(data: Any, angle: Any) -> Any:
        data = data.replace(ctrl=jnp.array([angle, angle, 40]))
        return jax.lax.fori_loop(0, 100, lambda _, data: stiction.mjx.step(model, data), data)

    # On a GPU, MJX's own sums over a body's children would otherwise come in any order.
    run = jax.jit(jax.vmap(grasp), compiler_options={"xla_gpu_deterministic_ops": True})
    return fresh(model, 4), lambda data, angles: jax.device_get(run(data, np.float32(angles)))


@cache
def grasped() -> Any:
    start, grasp = gripper()
    data = grasp(start, [0, 0.01, 0.1, 0.5])
    assert data.report.success.all() and (abs(data._impl.efc_force).max(1) > 1).all()
    return data


def assert_same_bits(own: Any, other: Any, worlds: list[int], others: list[int]) -> None:
    jax.tree.map(lambda a, b: assert_array_equal(a[worlds], b[others]), own, other)


def test_a_held_box_slips_by_under_ten_microns() -> None:
    model = mjx.put_model(mujoco.MjModel.from_xml_string(scenes.GRIPPER))
    hold = jax.jit(jax.vmap(partial(scenes.hold, partial(stiction.mjx.step, model))))
    data, places = jax.device_get(hold(fresh(model, 4), np.array([0, 0.01, 0.1, 0.5], "f4")))
    assert places.dtype == np.float32 and data.report.success.all()
    assert_allclose(places[:, 0], [[0.1, 0, 0]] * 4, atol=1e-3)
    assert scenes.slip_of(places).max() < 1e-5


def test_a_shaken_robotiq_holds_a_box_of_two_grams() -> None:
    try:
        source = pytest.importorskip("mujoco_scenes").robotiq(0.002, 0).model
    except FileNotFoundError as error:
        pytest.skip(str(error))
    # Its meshes have too many edges for MJX, and only its pads touch the box.
    is_mesh = source.geom_type == int(mujoco.mjtGeom.mjGEOM_MESH)
    source.geom_contype[is_mesh] = source.geom_conaffinity[is_mesh] = 0
    model, pad, box = mjx.put_model(source), source.body("right_pad").id, source.body("box").id

    def advance(data: Any, _: None) -> tuple[Any, Any]:
        t = data.time
        pull = np.r_[9.81, 0, 0] + 10 * jnp.sin(np.r_[30, 0, 23] * t)
        shaken = model.tree_replace({"opt.gravity": jnp.clip(4 * (t - 1), 0, 1) * pull})
        data = stiction.mjx.step(shaken, data.replace(ctrl=jnp.minimum(255, 400 * t)[None]))
        return data, (data.xmat[pad] * (data.xpos[box] - data.xpos[pad])[:, None]).sum(0)

    start = stiction.mjx.with_memory(model, mjx.make_data(model))
    places = jax.jit(lambda data: jax.lax.scan(advance, data, length=2500)[1])(start)
    assert scenes.slip_of(places[1000:]) < 1e-5


def test_a_world_of_nan_spoils_no_other_and_neighbours_change_no_bit() -> None:
    start, grasp = gripper()
    qvel = np.zeros_like(start.qvel)
    qvel[1, 5] = np.nan
    found = grasp(start.replace(qvel=qvel), [0.5, 0.2, 0, 0.1])
    assert stiction.mjx.STATUS_NAMES[found.report.status[1]] == "invalid_input"
    assert np.isnan(found.qpos[1]).all()
    assert_same_bits(found, grasped(), [0, 2, 3], [3, 0, 2])


def test_resets_repeat_the_first_run() -> None:
    """World 2 is reset by a selection over the tree, and world 3 by its state alone."""
    (start, grasp), data = gripper(), grasped()
    done = np.array([False, False, True, False])
    data = jax.vmap(lambda own, first, done: own.where(done, first))(data, start, done)
    state = {
        name: getattr(data, name).at[3].set(getattr(start, name)[3])
        for name in ("qpos", "qvel", "time")
    }
    found = grasp(data.replace(**state), [0, 0.01, 0.1, 0.5])
    assert_same_bits(found, grasped(), [2, 3], [2, 3])
    assert_allclose(found.time, [0.4, 0.4, 0.2, 0.2], rtol=1e-3)


def test_few_slots_serve_many_candidates_and_an_overflow_is_reported() -> None:
    """Each world has its own timestep, and one, two or three of its balls stand on studs."""
    studs = "".join(f'<geom size=".1" pos="{x} 0 -.1"/>' for x in range(70))
    balls = "".join(BALL.format('contype="0"') for _ in range(3))
    model = load(studs + balls)
    data = fresh(model, 3, max_contacts=2)
    qpos = np.array(data.qpos).reshape(3, 3, 7)
    qpos[..., 0] = [[5, 0.5, 0.5], [0.5, 69, 30], [1, 2, 3]]

    def run(data: Any, timestep: Any) -> Any:
        own = model.tree_replace({"opt.timestep": timestep})
        return jax.lax.fori_loop(0, 10, lambda _, data: stiction.mjx.step(own, data), data)

    timesteps = jnp.array([0.001, 0.004, 0.002])
    data = jax.jit(jax.vmap(run))(data.replace(qpos=qpos.reshape(3, -1)), timesteps)
    assert data._impl.contact.dist.shape == (3, 210) and data.memory.contacts.sticks.shape == (3, 2)
    names = [stiction.mjx.STATUS_NAMES[status] for status in data.report.status]
    assert names == ["solved", "solved", "overflow"]
    assert_array_equal(data.report.dropped, [0, 0, 10])
    falls = [[0, 0.0981, 0.0981], [0.3924, 0, 0]]
    assert_allclose(-data.qvel[:2, 2::6], falls, atol=1e-5)
    touching = np.asarray(data._impl.contact.dist[1]) < 0
    assert sorted(data._impl.contact.geom[1][touching, 0]) == [30, 69]
    forces = data._impl.efc_force[1].reshape(210, 4).sum(1)
    assert_allclose(forces, touching * 9.81 * model.body_mass[1], rtol=1e-4)


def test_the_models_own_limits_on_contacts_are_reported() -> None:
    """Three balls stand on studs. The model checks two pairs, and lists one contact."""
    studs = "".join(f'<geom size=".1" pos="{x} 0 -.1"/>' for x in range(3))
    balls = "".join(BALL.format('contype="0"').replace('"0 0', f'"{x} 0') for x in range(3))
    limits = (
        '<numeric name="max_geom_pairs" data="2"/><numeric name="max_contact_points" data="1"/>'
    )
    model = load(studs + balls, f"<custom>{limits}</custom>")
    data = jax.jit(jax.vmap(partial(stiction.mjx.step, model)))(fresh(model, 1))
    assert stiction.mjx.STATUS_NAMES[data.report.status[0]] == "overflow"
    assert data.report.dropped == 1 and data.report.unchecked == 1
    assert_allclose(np.sort(-data.qvel[0, 2::6]), [0, 0.01962, 0.01962], atol=1e-4)


@pytest.mark.parametrize(
    ("geom", "parts", "cause"),
    [
        ("", '<option integrator="RK4"/>', "the integrator RK4"),
        ("", '<option integrator="discrete"/>', "the integrator DISCRETE"),
        ("", '<option><flag sleep="enable"/></option>', "the flag sleep"),
        ('surfacevel="1 0 0 0 0 0"', "", "surface velocities"),
    ],
)
def test_what_is_not_supported_is_named(geom: str, parts: str, cause: str) -> None:
    model = load(BALL.format(geom), parts)
    with pytest.raises(ValueError, match=cause):
        fresh(model, 1)


def test_bad_arguments_are_named() -> None:
    model = load(BALL.format(""))
    data = mjx.make_data(model)
    with pytest.raises(ValueError, match="with_memory"):
        stiction.mjx.step(model, data)
    with pytest.raises(ValueError, match="needs jax.vmap"):
        stiction.mjx.step(model, fresh(model, 2))
    with pytest.raises(ValueError, match="max_contacts is 0"):
        fresh(model, 1, max_contacts=0)
    with pytest.raises(ValueError, match="budget is -1"):
        stiction.mjx.step(model, stiction.mjx.with_memory(model, data), budget=-1)
    with pytest.raises(ValueError, match="mjx.put_model"):
        stiction.mjx.with_memory(mujoco.MjModel.from_xml_string("<mujoco/>"), data)


def test_without_constraints_it_is_mjx_step() -> None:
    model = load('<body><joint axis="0 1 0" damping="2"/><geom size=".1" pos=".3 0 0"/></body>')
    data = mjx.make_data(model).replace(qvel=jnp.ones(1))
    ours = jax.jit(stiction.mjx.step)(model, stiction.mjx.with_memory(model, data))
    with jax.default_matmul_precision("highest"):
        theirs = jax.jit(mjx.step)(model, data)
    assert ours.report.success
    for name in ("qpos", "qvel", "qacc", "time"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-6)


def test_the_manuals_examples_print_what_they_say(capsys: pytest.CaptureFixture[str]) -> None:
    assert_prints_what_it_says("\n".join(examples_in("jax.md")), capsys)
