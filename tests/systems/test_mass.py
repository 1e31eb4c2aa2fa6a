import numpy as np
import pytest
from pytest import approx

from support import make_block, make_craft, make_weightless_world, spawn_untrimmed, to_grid

FIVE_BLOCKS = [
    make_block("minecraft:iron_block", (0, 0, 0)),
    make_block("minecraft:oak_planks", (0, 0, 1)),
    make_block("create:white_sail[facing=up]", (1, 0, 0)),
    make_block("minecraft:stone", (0, 1, 0)),
    make_block("minecraft:oak_slab[type=bottom]", (0, 0, -1)),
]


def compute_grid_inertia(plane):
    to_grid_matrix = np.array(plane.craft.inertial.to_grid)
    return to_grid_matrix @ np.array(plane.craft.mass.inertia_kgm2) @ to_grid_matrix.T


@pytest.mark.parametrize("nose", ["north", "south", "east", "west"])
def test_mass_properties_match_reference_values(nose):
    _, plane = spawn_untrimmed(make_craft(*FIVE_BLOCKS, nose=nose))
    assert plane.state["mass_kg"] == 7
    centre = to_grid(plane, plane.craft.mass.centre_m)
    assert centre == approx((0.5357143, 0.7767857, 0.5357143), abs=1e-7)
    expected = [
        [3.3870908, 0.0691964, 0.0089286],
        [0.0691964, 2.1488095, 0.0066964],
        [0.0089286, 0.0066964, 2.8870908],
    ]
    assert compute_grid_inertia(plane) == approx(np.array(expected), abs=1e-7)


def test_rotated_load_has_mass_properties_of_equivalent_fixed_blocks():
    hull = make_block("minecraft:stone", (0, 0, 0))
    bearing = make_block("ccpe:servo_bearing[facing=up]", (0, 1, 0), id="arm", control={"yaw": 90})
    arm = make_block("minecraft:iron_block", (0, 2, 0), (0, 2, 3), on="arm")
    sim, plane = spawn_untrimmed(make_craft(hull, bearing, arm), make_weightless_world())
    plane.controls.yaw = 1
    sim.tick(10)
    # A quarter turn about +Y takes +Z to +X.
    fixed = [
        make_block("minecraft:oak_planks", (0, 1, 0)),
        make_block("iron_block", (0, 2, 0), (3, 2, 0)),
    ]
    _, reference = spawn_untrimmed(make_craft(hull, *fixed), make_weightless_world())
    assert compute_grid_inertia(plane) == approx(compute_grid_inertia(reference))
    assert plane.craft.mass.centre_m == approx(reference.craft.mass.centre_m)


def test_centre_shift_keeps_block_positions_and_velocity():
    _, plane = spawn_untrimmed(
        make_craft(make_block("iron_block", (0, 0, 0))), make_weightless_world(), speed_mps=3
    )
    plane.add_payload(4, at_m=(2, 0, 0))
    assert (plane.state["north_m"], plane.state["cg_shift_m"]) == approx((1, 1))
    assert (plane.state["mass_kg"], plane.state["airspeed_mps"]) == (8, 3)


def test_two_bladed_propeller_rotates_inertia_tensor():
    sim, plane = spawn_untrimmed(
        make_craft(
            make_block("create:creative_motor", (0, 0, 0), id="motor", control=20),
            make_block(
                "aeronautics:propeller_bearing[facing=south]", (0, 0, 1), id="p", driven_by="motor"
            ),
            make_block("create:white_sail[facing=south]", (-2, 0, 2), (2, 0, 2), on="p"),
        ),
        make_weightless_world(0),
    )
    initial_inertia = compute_grid_inertia(plane).diagonal()
    sim.tick(15)  # a quarter turn
    assert compute_grid_inertia(plane).diagonal() == approx(initial_inertia[[1, 0, 2]])
    assert plane.craft.body.angular_velocity_radps == (0, 0, 0)  # its spin carries no momentum
