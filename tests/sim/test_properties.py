"""Invariants of any craft, tested on seeded random ones."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from support import make_block, make_craft, make_rc_aircraft, make_rc_part, make_rc_surface
from trimtab.engine.vectors import dot
from trimtab.sim import Simulation

BLOCK_STATES = [
    *("minecraft:oak_planks", "minecraft:stone", "create:white_sail[facing=up]"),
    *(f"simulated:white_symmetric_sail[axis={axis}]" for axis in "xyz"),
]
cells = st.tuples(*[st.integers(-4, 4)] * 3)
block_layouts = st.dictionaries(cells, st.sampled_from(BLOCK_STATES), min_size=3, max_size=25)
rates = st.tuples(*[st.floats(-60, 60)] * 3)


def build_craft(blocks, mirrored=False):
    return make_craft(
        *(make_block(kind, (-x if mirrored else x, y, z)) for (x, y, z), kind in blocks)
    )


def spawn_airborne(sim, aircraft, rates_dps, height_m=150):
    altitude_m = sim.world.ground.altitude_m + height_m
    return sim.spawn(aircraft, altitude_m=altitude_m, speed_mps=20, trim=False, rates_dps=rates_dps)


def compute_energy_j(plane):
    body, mass = plane.craft.body, plane.craft.mass
    potential = -dot(plane.craft.world.gravity_mps2, body.position_m)
    kinetic = dot(body.velocity_mps, body.velocity_mps) / 2
    return (
        mass.total_kg * (potential + kinetic)
        + dot(body.angular_velocity_radps, mass.inertia_kgm2 @ body.angular_velocity_radps) / 2
    )


def sample_energies_j(sim, plane):
    energies_j = [compute_energy_j(plane)]
    for _ in range(60):
        sim.run(0.1)
        energies_j.append(compute_energy_j(plane))
    return np.array(energies_j)


@given(block_layouts, rates, st.sampled_from([9, 150]))
def test_unpowered_block_craft_energy_never_increases(blocks, rates_dps, height_m):
    """k2 is the least drag that keeps a sail's lift from feeding itself. The ground counts too."""
    sim = Simulation({"base": "still-air", "universal_drag_per_s": 0.09})
    plane = spawn_airborne(sim, build_craft(blocks.items()), rates_dps, height_m)
    energies_j = sample_energies_j(sim, plane)
    tolerance_j = plane.state["mass_kg"] * 9.81 * 0.005  # from correcting ground penetration
    assert (np.diff(energies_j) < tolerance_j).all() and energies_j[-1] < energies_j[0]


@given(
    st.lists(
        st.tuples(st.floats(-0.5, 0.5), st.floats(-0.5, 0.5), st.floats(-180, 180)),
        min_size=1,
        max_size=4,
    ),
    rates,
)
def test_unpowered_rc_aircraft_energy_never_increases(surface_poses, rates_dps):
    surfaces = [
        make_rc_surface(f"s{n}", (x, y, 0), rollDeg=roll, spanM=0.5, chordM=0.2)
        for n, (x, y, roll) in enumerate(surface_poses)
    ]
    sim = Simulation("still-air")
    plane = spawn_airborne(
        sim,
        make_rc_aircraft(parts=[make_rc_part("body", size=(0.8, 0.8, 0.3))], surfaces=surfaces),
        rates_dps,
        400,
    )
    assert (np.diff(sample_energies_j(sim, plane)) < 0).all()


@given(block_layouts, rates)
def test_mirrored_craft_fly_mirrored_paths(blocks, rates_dps):
    sim, (p, q, r) = Simulation("overworld"), rates_dps
    plane = spawn_airborne(sim, build_craft(blocks.items()), (p, q, r))
    other = spawn_airborne(sim, build_craft(blocks.items(), mirrored=True), (-p, q, -r))
    sim.run(3)
    north, east, down = plane.craft.body.position_m
    assert other.craft.body.position_m == approx((north, -east, down), abs=1e-6)


@given(block_layouts, rates, st.randoms())
def test_entity_order_affects_only_rounding(blocks, rates_dps, random):
    sim, shuffled = Simulation("overworld"), random.sample(list(blocks.items()), len(blocks))
    plane, other = (
        spawn_airborne(sim, build_craft(order), rates_dps) for order in (blocks.items(), shuffled)
    )
    sim.run(3)
    assert other.craft.body.position_m == approx(plane.craft.body.position_m, abs=1e-6)


@given(
    block_layouts, rates, st.lists(st.sampled_from(["trainer", "quad-6s", "hauler"]), max_size=3)
)
def test_other_aircraft_do_not_affect_flight(blocks, rates_dps, others):
    alone, with_others = Simulation("overworld"), Simulation("overworld")
    for name in others:
        with_others.spawn(name, throttle=1)
    planes = [
        spawn_airborne(sim, build_craft(blocks.items()), rates_dps, 9)
        for sim in (alone, with_others)
    ]
    alone.run(3)
    with_others.run(3)
    assert planes[0].state == planes[1].state
