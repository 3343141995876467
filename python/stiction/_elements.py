"""The parts of a problem of bodies. All vectors are in world axes.

Each argument has a row for each element, or one value for all. It becomes an attribute that can be
changed in place between solves.
"""

import numpy as np

from ._dispatch import precision_of, space_of
from ._records import Field, Records
from ._space import INT32, NUMPY, Array, shape_of

_MOST_ELEMENTS = 2**28
# A share of the largest entry, far beyond rounding in float32.
_MOST_ASYMMETRY = 0.01


class MassRecords(Records):
    """The fields that the bodies of a solve and of a step share."""

    __slots__ = ()
    centre = Field(3)
    inverse_mass = Field(3)
    inverse_inertia = Field(6)
    velocity = Field(6)

    def __init__(
        self, centre: Array, inverse_mass: Array, inverse_inertia: Array, **others: Array
    ) -> None:
        space = space_of(centre, inverse_mass, inverse_inertia, *others.values())
        dtype = precision_of(centre, inverse_mass, inverse_inertia, *others.values())
        centre = space.convert(centre, dtype, "centre")
        super().__init__("centre", 3, centre=centre, **others)

        mass = space.detach(space.convert(inverse_mass, dtype, "inverse_mass"))
        if mass.ndim > 1:
            self.inverse_mass = mass
        else:
            self.inverse_mass[...] = space.shaped(mass, dtype, (len(self),), "inverse_mass")[
                :, None
            ]

        inertia = space.detach(space.convert(inverse_inertia, dtype, "inverse_inertia"))
        if inertia.ndim == 3:
            matrices = space.shaped(inertia, dtype, (len(self), 3, 3), "inverse_inertia")
            self.inverse_inertia = matrices[:, [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
        elif inertia.ndim == 2:
            self.inverse_inertia = inertia
        else:
            isotropic = space.shaped(inertia, dtype, (len(self),), "inverse_inertia")
            self.inverse_inertia[:, :3] = isotropic[:, None]


class Bodies(MassRecords):
    """Rigid bodies. With no inverse mass or inertia, one is static or kinematic.

    `centre` is of mass. `velocity` is linear and then angular, with this step's forces.
    `inverse_mass` has one number a body, or one for each axis. `inverse_inertia` has one number a
    body, or a 3 × 3 matrix, or its xx, yy, zz, xy, xz and yz.
    """

    __slots__ = ()
    _struct = "Bodies"

    def __init__(
        self, centre: Array, inverse_mass: Array, inverse_inertia: Array, velocity: Array = None
    ) -> None:
        super().__init__(centre, inverse_mass, inverse_inertia, velocity=velocity)


class Contacts(Records):
    """Points with Coulomb friction between the bodies `a` and `b`, of which -1 is the ground.

    `normal` points from b to a. Each contact has three impulses, on a: normal, tangent, tangent.
    """

    __slots__ = ()
    _struct = "Contacts"
    a = Field(integer=INT32)
    b = Field(integer=INT32)
    point = Field(3)
    normal = Field(3)
    mu = Field()
    target = Field(3)
    compliance = Field()
    tangent_compliance = Field()
    tangents = Field(2, 3)

    def __init__(
        self,
        a: Array,
        b: Array,
        point: Array,
        normal: Array,
        mu: Array,
        *,
        target: Array = None,
        compliance: Array = None,
        tangent_compliance: Array = None,
        tangents: Array = None,
    ) -> None:
        super().__init__(
            "point",
            3,
            a=a,
            b=b,
            point=point,
            normal=normal,
            mu=mu,
            target=target,
            compliance=compliance,
            tangent_compliance=tangent_compliance,
            tangents=tangents,
        )


class Rows(Records):
    """Rows of joints, motors and limits, each with one impulse x between its bounds.

    It drives jacobian_a·v_a + jacobian_b·v_b - target + compliance x towards 0. `scaled_by` names a
    contact whose normal impulse multiplies the finite bounds.
    """

    __slots__ = ()
    _struct = "Rows"
    a = Field(integer=INT32)
    b = Field(integer=INT32)
    jacobian_a = Field(6)
    jacobian_b = Field(6)
    target = Field()
    compliance = Field()
    lower = Field()
    upper = Field()
    scaled_by = Field(integer=INT32)

    def __init__(
        self,
        a: Array,
        b: Array,
        jacobian_a: Array,
        jacobian_b: Array = None,
        *,
        target: Array = None,
        compliance: Array = None,
        lower: Array = None,
        upper: Array = None,
        scaled_by: Array = None,
    ) -> None:
        super().__init__(
            "jacobian_a",
            6,
            a=a,
            b=b,
            jacobian_a=jacobian_a,
            jacobian_b=jacobian_b,
            target=target,
            compliance=compliance,
            lower=-np.inf if lower is None else lower,
            upper=np.inf if upper is None else upper,
            scaled_by=-1 if scaled_by is None else scaled_by,
        )


class Articulations(Records):
    """Mechanisms in joint coordinates, whose links are bodies without mass of their own.

    Each has a pair (first, count) of `links` among the bodies, and one of `freedoms` among the
    joint changes. From its `first_column` on, `jacobian` holds the columns of each link's G, and
    `response` the rows of its M⁻¹Gᵀ. Where all have n freedoms, they may also be given as the
    stacks of those matrices, of shapes (links, 6, n) and (links, n, 6).
    """

    __slots__ = ("_freedoms", "_table")
    _struct = "LinkColumns"
    jacobian = Field(6)
    response = Field(6)

    def __init__(
        self, links: Array, freedoms: Array, first_column: Array, jacobian: Array, response: Array
    ) -> None:
        count = NUMPY.convert(links, INT32, "links").size // 2
        self._table = np.column_stack(
            [
                NUMPY.shaped(links, INT32, (count, 2), "links"),
                NUMPY.shaped(freedoms, INT32, (count, 2), "freedoms"),
                NUMPY.shaped(first_column, INT32, (count,), "first_column"),
            ]
        )
        self._freedoms = int(self._table[:, 2:4].sum(axis=1).max(initial=0))
        if self._freedoms > _MOST_ELEMENTS:
            raise ValueError(f"there are {self._freedoms} freedoms, past the limit of 2^28")
        if len(shape_of(jacobian, "jacobian")) == 3:
            jacobian, response = self._columns_of(jacobian, response)
        super().__init__("jacobian", 6, jacobian=jacobian, response=response)
        if not space_of(self._storage).is_capturing():  # A capture cannot copy to the host.
            self._check_columns()

    def _columns_of(self, jacobian: Array, response: Array) -> tuple[Array, Array]:
        space = space_of(jacobian, response)
        dtype = precision_of(jacobian, response)
        jacobian = space.convert(jacobian, dtype, "jacobian")
        links = len(jacobian)
        for n in np.unique(self._table[:, 3]).tolist():
            if tuple(jacobian.shape) != (links, 6, n):
                raise ValueError(
                    f"jacobian has shape {tuple(jacobian.shape)}, but must have {(links, 6, n)}"
                )
        response = space.shaped(response, dtype, (links, jacobian.shape[2], 6), "response")
        return jacobian.swapaxes(1, 2).reshape(-1, 6), response.reshape(-1, 6)

    def _check_columns(self) -> None:
        """A G that was reshaped without its transpose has the right shape, but G M⁻¹ Gᵀ tells."""
        parts = [NUMPY.convert(part, self._dtype, "G") for part in (self.jacobian, self.response)]
        for index, (_, links, _, n, first) in enumerate(self._table.tolist()):
            end = first + links * n
            if min(first, links, n) < 0 or first == end or end > len(self):
                continue  # The solve names a slice that does not fit.
            G, response = (part[first:end].reshape(links, n, 6) for part in parts)
            with np.errstate(all="ignore"):
                mobility = G.swapaxes(1, 2) @ response
                asymmetry = np.abs(mobility - mobility.swapaxes(1, 2)).max(axis=(1, 2))
                wrong = asymmetry > _MOST_ASYMMETRY * np.abs(mobility).max(axis=(1, 2))
            if wrong.any():
                raise ValueError(
                    f"G M⁻¹ Gᵀ of link {wrong.argmax()} of articulation {index} is not symmetric. "
                    "Each row of jacobian must be a column of G, so G may need transposing"
                )


class Worlds:
    """A batch: how many elements of each kind every world has.

    The worlds' elements follow each other, and indices count from the start of their own world.
    """

    __slots__ = ("_table", "_totals")

    def __init__(
        self,
        bodies: Array,
        contacts: Array = 0,
        rows: Array = 0,
        articulations: Array = 0,
        freedoms: Array = 0,
    ) -> None:
        names = ("bodies", "contacts", "rows", "articulations", "freedoms")
        given = zip((bodies, contacts, rows, articulations, freedoms), names, strict=True)
        arrays = {name: NUMPY.convert(value, INT32, name) for value, name in given}
        shape = next(((array.size,) for array in arrays.values() if array.ndim > 0), (1,))
        counts = np.column_stack([NUMPY.shaped(arrays[name], INT32, shape, name) for name in names])
        self._totals: dict[str, int] = dict(zip(names, counts.sum(axis=0).tolist(), strict=True))
        if (counts < 0).any() or max(self._totals.values()) > _MOST_ELEMENTS:
            raise ValueError("the worlds' counts must not be negative, or add up to over 2^28")
        self._table = np.stack([counts.cumsum(axis=0, dtype=INT32) - counts, counts], axis=-1)

    def __len__(self) -> int:
        return len(self._table)

    def split(self, x: Array) -> list[Array]:
        """Each world's impulses, as it would have them alone. The list serves as `x0`.

        A batch's own `x` has those of all worlds' contacts, and then those of all their rows.
        """
        shape = (3 * self._totals["contacts"] + self._totals["rows"],)
        if (given := shape_of(x, "x")) != shape:
            raise ValueError(f"x has shape {given}, but must have {shape}")
        if (space := space_of(x)).borrows:
            dtype = precision_of(x)
            parts = self.split(NUMPY.convert(x, dtype, "x"))
            return [space.publish(space.convert(part, dtype, "x")) for part in parts]
        x = x if hasattr(x, "shape") else np.asarray(x)
        return [x[places.tolist()] for places in self._places()]

    def _places(self) -> list[Array]:
        """Where each world's impulses lie in those of the batch."""
        after = 3 * self._totals["contacts"]
        return [
            np.r_[3 * contact : 3 * (contact + contacts), after + row : after + row + rows]
            for (contact, contacts), (row, rows) in self._table[:, 1:3].tolist()
        ]

    def _join(self, parts: Array) -> Array:
        if not isinstance(parts, list | tuple):
            parts = NUMPY.convert(parts, precision_of(parts), "x0")
        if len(parts) != len(self):
            raise ValueError(f"x0 has {len(parts)} worlds, but must have {len(self)}")
        x = np.empty(3 * self._totals["contacts"] + self._totals["rows"])
        for world, (places, part) in enumerate(zip(self._places(), parts, strict=True)):
            x[places] = NUMPY.shaped(part, x.dtype, places.shape, f"x0[{world}]")
        return x
