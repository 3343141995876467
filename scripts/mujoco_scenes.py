"""The scenes that bench_mujoco.py measures.

The robots are read from $STICTION_DATA_DIR/mjcf, which holds humanoid.xml of MuJoCo's models, the
Go1 in go1/, and robotiq_2f85/ and ur5e/ of MuJoCo Menagerie. The Shadow hand is mujoco-mjx's.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import mujoco
import numpy as np


@dataclass
class Scene:
    """`control` runs before each step. `held` gives a point that should not move after 2 s."""

    model: Any
    data: Any
    control: Callable[[], None]
    steps: int
    held: Callable[[], Any] | None = None


def _models() -> Path:
    if "STICTION_DATA_DIR" not in os.environ:
        raise FileNotFoundError("STICTION_DATA_DIR is not set")
    return Path(os.environ["STICTION_DATA_DIR"]).resolve() / "mjcf"


def _without_visuals(path: Path) -> str:
    return re.sub(r'<geom[^>]*class="visual"[^>]*/>|<mesh [^>]*file=[^>]*/>', "", path.read_text())


def _with_body(path: Path, body: str) -> str:
    xml = path.read_text().replace('meshdir="assets"', f'meshdir="{path.parent}/assets"')
    return xml.replace("</worldbody>", f"{body}</worldbody>")


def _seen_from(data: Any, frame: str, body: str) -> Callable[[], Any]:
    own, other = data.body(body), data.body(frame)
    return lambda: other.xmat.reshape(3, 3).T @ (own.xpos - other.xpos)


def humanoid() -> Scene:
    """It flails for 3 s, and then lies still."""
    model = mujoco.MjModel.from_xml_path(str(_models() / "humanoid.xml"))
    data = mujoco.MjData(model)
    torques = np.random.default_rng(0).normal(size=(4000, model.nu)) * 0.3

    def control() -> None:
        data.ctrl[:] = torques[int(data.time / 0.1 + 1e-6)] * (data.time < 3)

    return Scene(model, data, control, 1000)


def go1(trots: bool) -> Scene:
    """It trots on the flat, or stands on a slope of 15°."""
    floor = '<worldbody><geom type="plane" size="0 0 .05"/></worldbody></mujoco>'
    xml = _without_visuals(_models() / "go1/go1.xml").replace("</mujoco>", floor)
    model = mujoco.MjModel.from_xml_string(xml)
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, 0)
    data.qpos[2] = 0.39 if trots else 0.29
    home = data.qpos[7:].copy()
    joints = model.actuator_trnid[:, 0]
    at, dofs = model.jnt_qposadr[joints], model.jnt_dofadr[joints]

    def trot() -> None:
        goal = home.reshape(4, 3).copy()
        phase = 5 * np.pi * data.time + np.pi * np.array([0, 1, 1, 0])
        if data.time > 0.5:
            lift = np.maximum(np.sin(phase), 0)
            goal[:, 1] += 0.25 * lift + 0.15 * np.cos(phase)
            goal[:, 2] -= 0.5 * lift
        data.ctrl[:] = 80 * (goal.ravel()[at - 7] - data.qpos[at]) - data.qvel[dofs]

    def stand() -> None:
        data.ctrl[:] = 100 * (home[at - 7] - data.qpos[at]) - 2 * data.qvel[dofs]

    if trots:
        return Scene(model, data, trot, 1500)
    model.opt.gravity[:] = 9.81 * np.array([np.sin(np.radians(15)), 0, -np.cos(np.radians(15))])
    feet = [model.geom(name).id for name in ("FR", "FL", "RR", "RL")]
    return Scene(model, data, stand, 2500, lambda: data.geom_xpos[feet, :2].mean(0))


def robotiq(mass: float, shake: float) -> Scene:
    """It pinches a 4 cm box. From 1 s, gravity pulls along the pads, and shakes by so many m/s²."""
    box = f'<geom type="box" size=".02 .02 .02" mass="{mass}"/>'
    body = f'<body name="box" pos="0 0 .15"><freejoint/>{box}</body>'
    model = mujoco.MjModel.from_xml_string(_with_body(_models() / "robotiq_2f85/2f85.xml", body))
    data = mujoco.MjData(model)

    def control() -> None:
        t = data.time
        data.ctrl[0] = min(255, 400 * t)
        pull = np.array([9.81 + shake * np.sin(30 * t), 0, shake * np.sin(23 * t)])
        model.opt.gravity[:] = np.clip(4 * (t - 1), 0, 1) * pull

    return Scene(model, data, control, 2500, _seen_from(data, "right_pad", "box"))


def ur5e() -> Scene:
    """The Robotiq on an arm pinches a box of 0.5 kg, which the arm then waves about."""
    arm = mujoco.MjSpec.from_string(_without_visuals(_models() / "ur5e/ur5e.xml"))
    hand = mujoco.MjSpec.from_file(str(_models() / "robotiq_2f85/2f85.xml"))
    arm.option.cone, arm.option.impratio = hand.option.cone, hand.option.impratio
    hand.option.integrator = arm.option.integrator
    for key in list(arm.keys):
        arm.delete(key)
    arm.attach(hand, site="attachment_site", prefix="g/")
    box = arm.worldbody.add_body(name="box")
    box.add_freejoint()
    box.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=[0.02] * 3, mass=0.5)
    model = arm.compile()
    data = mujoco.MjData(model)
    home = np.array([-1.2, -1.5, 1.5, -1.4, -1.3, 0.4])
    data.qpos[:6] = home
    mujoco.mj_forward(model, data)
    data.qpos[-7:] = *data.site("g/pinch").xpos, *data.body("g/base").xquat

    def control() -> None:
        ramp = np.clip(4 * (data.time - 1), 0, 1)
        model.opt.gravity[2] = -9.81 * ramp
        data.ctrl[:6] = home + ramp * 0.4 * np.sin(np.arange(2, 8) * 0.7 * (data.time - 1))
        data.ctrl[6] = min(255, 400 * data.time)

    return Scene(model, data, control, 2500, _seen_from(data, "g/right_pad", "box"))


def shadow() -> Scene:
    """The hand, with dry friction in its joints, closes on a cube of 100 g and wiggles."""
    paths = (Path(root) / "mjx/test_data/shadow_hand/right_hand.xml" for root in mujoco.__path__)
    path = next((path for path in paths if path.exists()), None)
    if path is None:
        raise FileNotFoundError("mujoco-mjx is not installed")
    cube = (
        '<body pos=".325 0 .045"><freejoint/><geom type="box" size=".025 .025 .025" mass=".1" '
        'friction=".7" priority="1" contype="7" solref="0.005 1"/></body>'
    )
    xml = _with_body(path, cube).replace('<flag eulerdamp="disable"/>', "")
    xml = xml.replace('iterations="1" ls_iterations="4" timestep="0.001"', 'cone="elliptic"')
    xml = xml.replace('armature="0.0002"', 'armature="0.0002" frictionloss="0.01"')
    model = mujoco.MjModel.from_xml_string(xml)
    data = mujoco.MjData(model)
    closed = np.array([0, 0, 0.3, 1.1, 0, 0.6, 0.8, *[0, 1.2, 1.3, 0.9] * 3, 0.3, 0, 1.2, 1.3, 0.9])
    phases = np.random.default_rng(0).uniform(0, 6.28, model.nu)

    def control() -> None:
        t = data.time
        wiggle = 0.2 * np.sin(5 * t + phases) * np.clip(t - 1.5, 0, 1)
        data.ctrl[:] = closed * np.clip(2 * (t - 0.3), 0, 1) + wiggle

    return Scene(model, data, control, 1500)


def turntable() -> Scene:
    """A box 20 cm from the axis of a table that speeds up to 4 rad/s."""
    model = mujoco.MjModel.from_xml_string("""
        <mujoco><option integrator="implicitfast"/><worldbody>
          <body name="table"><joint name="axis"/><geom type="box" size=".4 .4 .02" mass="5"/></body>
          <body name="box" pos=".2 0 .05"><freejoint/><geom type="box" size=".03 .03 .03"/></body>
        </worldbody><actuator><velocity joint="axis" kv="50"/></actuator></mujoco>""")
    data = mujoco.MjData(model)

    def control() -> None:
        data.ctrl[0] = 4 * min(data.time, 1)

    return Scene(model, data, control, 2500, _seen_from(data, "table", "box"))


SCENES: dict[str, Callable[[], Scene]] = {
    "Go1 on 15°": partial(go1, trots=False),
    "Robotiq, 0.5 kg": partial(robotiq, 0.5, 0),
    "Robotiq, 5 kg": partial(robotiq, 5, 0),
    "Robotiq shaken, 2 g": partial(robotiq, 0.002, 10),
    "Robotiq shaken, 0.5 kg": partial(robotiq, 0.5, 10),
    "Robotiq shaken, 5 kg": partial(robotiq, 5, 10),
    "Robotiq on a UR5e": ur5e,
    "Turntable": turntable,
    "Humanoid falling": humanoid,
    "Go1 trotting": partial(go1, trots=True),
    "Shadow hand": shadow,
}
