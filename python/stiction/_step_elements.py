"""What an engine tells a Stepper. The arguments are as in a problem of bodies."""

import numpy as np

from ._elements import MassRecords
from ._records import Field, Records
from ._space import INT32, INT64, Array

# The share of an overlap or an error that a step removes, as in elements.hpp.
_DEFAULT_ERP = 0.2


class StepBodies(MassRecords):
    """Rigid bodies, with masses as in Bodies and the `velocity` at the start of the step.

    `acceleration` is by gravity and other outside forces, linear and then angular. `size` is about
    a body's width; with 0, it is that of a cube with the same mass and inertia.
    """

    __slots__ = ()
    _struct = "StepBodies"
    acceleration = Field(6)
    size = Field()

    def __init__(
        self,
        centre: Array,
        inverse_mass: Array,
        inverse_inertia: Array,
        velocity: Array = None,
        *,
        acceleration: Array = None,
        size: Array = None,
    ) -> None:
        super().__init__(
            centre,
            inverse_mass,
            inverse_inertia,
            velocity=velocity,
            acceleration=acceleration,
            size=size,
        )


class StepContacts(Records):
    """Points with Coulomb friction between the bodies `a` and `b`, of which -1 is the ground.

    `normal` points from b to a, and `gap` is negative for an overlap. Without `stiffness` or
    `damping`, a contact is hard. `id` names the point, or its manifold, from step to step; with 0,
    the two bodies do.
    """

    __slots__ = ()
    _struct = "StepContacts"
    a = Field(integer=INT32)
    b = Field(integer=INT32)
    point = Field(3)
    normal = Field(3)
    mu = Field()
    gap = Field()
    restitution = Field()
    stiffness = Field()
    damping = Field()
    id = Field(integer=INT64)
    erp = Field()

    def __init__(
        self,
        a: Array,
        b: Array,
        point: Array,
        normal: Array,
        mu: Array,
        *,
        gap: Array = None,
        restitution: Array = None,
        stiffness: Array = None,
        damping: Array = None,
        id: Array = None,
        erp: Array = None,
    ) -> None:
        super().__init__(
            "point",
            3,
            a=a,
            b=b,
            point=point,
            normal=normal,
            mu=mu,
            gap=gap,
            restitution=restitution,
            stiffness=stiffness,
            damping=damping,
            id=id,
            erp=_DEFAULT_ERP if erp is None else erp,
        )


class StepRows(Records):
    """Rows of joints, motors and limits, each with one force between its bounds.

    It drives jacobian_a·v_a + jacobian_b·v_b towards `target`. `error` is the position with that
    rate, less what it should be. A joint's rows share an `id`, and keep their order. `scaled_by`
    names a contact whose normal force multiplies the finite bounds.
    """

    __slots__ = ()
    _struct = "StepRows"
    a = Field(integer=INT32)
    b = Field(integer=INT32)
    jacobian_a = Field(6)
    jacobian_b = Field(6)
    error = Field()
    target = Field()
    compliance = Field()
    lower = Field()
    upper = Field()
    scaled_by = Field(integer=INT32)
    id = Field(integer=INT64)
    erp = Field()

    def __init__(
        self,
        a: Array,
        b: Array,
        jacobian_a: Array,
        jacobian_b: Array = None,
        *,
        error: Array = None,
        target: Array = None,
        compliance: Array = None,
        lower: Array = None,
        upper: Array = None,
        scaled_by: Array = None,
        id: Array = None,
        erp: Array = None,
    ) -> None:
        super().__init__(
            "jacobian_a",
            6,
            a=a,
            b=b,
            jacobian_a=jacobian_a,
            jacobian_b=jacobian_b,
            error=error,
            target=target,
            compliance=compliance,
            lower=-np.inf if lower is None else lower,
            upper=np.inf if upper is None else upper,
            scaled_by=-1 if scaled_by is None else scaled_by,
            id=id,
            erp=_DEFAULT_ERP if erp is None else erp,
        )
