"""MuJoCo models of our own, and a way to run them."""

from collections.abc import Callable
from typing import Any

import pytest

import stiction

if not stiction._core.MUJOCO_RELEASE:
    pytest.skip("stiction was built without MuJoCo", allow_module_level=True)
mujoco = pytest.importorskip("mujoco", reason="MuJoCo is not installed")

FLOOR = '<geom name="floor" type="plane" size="0 0 1" friction="0 0 0" condim="1"/>'

# Every way of laying out rows, with every integrator.
OPTIONS = [
    f'cone="{cone}" jacobian="{jacobian}" integrator="{integrator}"'
    for cone, jacobian, integrator in (
        ("pyramidal", "dense", "Euler"),
        ("pyramidal", "sparse", "implicit"),
        ("elliptic", "dense", "implicitfast"),
        ("elliptic", "sparse", "Euler"),
    )
]

# A damped arm with a servo, a filtered motor and a tendon, beside a tumbling brick.
ARM = """
    <body pos="0 0 2"><joint name="a" axis="0 1 0" damping=".3" range="-1e3 1e3"/>
      <geom type="capsule" size=".02" fromto="0 0 0 .3 0 0" contype="0"/>
      <body pos=".3 0 0"><joint type="ball" damping=".01"/>
        <geom type="box" size=".1 .03 .02" pos=".1 .02 0" contype="0"/>
        <body pos=".2 0 0"><joint name="b" type="slide" stiffness="50" damping="1"/>
          <geom size=".03" contype="0"/><site name="tip"/></body></body></body>
    <body pos="1 0 90"><freejoint/><geom type="box" size=".1 .2 .05" contype="0"/></body>"""
ARM_PARTS = """
    <tendon><fixed name="t" damping=".2">
      <joint joint="a" coef="1"/><joint joint="b" coef="2"/></fixed>
    </tendon>
    <actuator><position joint="a" kp="20" kv="1"/><general joint="b" dyntype="filter" dynprm=".1"/>
    </actuator>
    <sensor><accelerometer site="tip"/><framepos objtype="site" objname="tip"/></sensor>"""

# Two servo fingers with a coupling, on an arm of two hinges, around a box.
GRIPPER = """
    <body pos="0 0 1"><joint name="yaw" armature=".1"/>
      <geom size=".03" contype="0" conaffinity="0"/>
      <body name="palm" pos=".3 0 0"><joint name="pitch" axis="0 1 0" armature=".1"/>
        <geom size=".02" contype="0" conaffinity="0"/>
        <body pos=".1 .025 0"><joint name="left" type="slide" axis="0 -1 0" damping="20"/>
          <geom type="box" size=".015 .005 .015" mass=".02"/></body>
        <body pos=".1 -.025 0"><joint name="right" type="slide" axis="0 1 0" damping="20"/>
          <geom type="box" size=".015 .005 .015" mass=".02"/></body></body></body>
    <body name="box" pos=".4 0 1"><freejoint/>
      <geom type="box" size=".02 .02 .02" mass="{}"/></body>"""
GRIPPER_PARTS = """
    <equality><joint joint1="left" joint2="right"/></equality>
    <actuator><position joint="yaw" kp="500" kv="40"/><position joint="pitch" kp="500" kv="20"/>
      <motor joint="left"/></actuator>"""


def free(geom: str = "", position: str = "0 0 .05", inside: str = "") -> str:
    """A free body, which is a cube of 10 cm and 1 kg unless `geom` gives a size."""
    shape = "" if "size" in geom else 'type="box" size=".05 .05 .05"'
    return f'<body pos="{position}"><freejoint/><geom {shape} {geom}/>{inside}</body>'


def load(world: str, options: str = "", parts: str = "") -> tuple[Any, Any]:
    xml = f"<mujoco><option {options}/><worldbody>{world}</worldbody>{parts}</mujoco>"
    model = mujoco.MjModel.from_xml_string(xml)
    return model, mujoco.MjData(model)


def run(
    model: Any, data: Any, steps: int, each: Callable[[], object] = lambda: None, soft: bool = False
) -> None:
    """Calls `each` before every step, and insists that every step is solved."""
    stepper = stiction.mujoco.Stepper(model, soft=soft)
    for _ in range(steps):
        each()
        assert stepper.step(data).success
