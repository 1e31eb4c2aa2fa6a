"""Random arrangements of functional blocks: anything the game can save must import and simulate."""

import random

import pytest

from trimtab.sim import Simulation

SIDES = ["north", "south", "east", "west"]
ANY_FACING, FLAGS = {"facing": [*SIDES, "up", "down"]}, ["true", "false"]
HORIZONTAL_FACING, AXIS = {"facing": SIDES}, {"axis": "xyz"}
FACING_AND_AXIS, MOUNTED = (
    ANY_FACING | {"axis_along_first": FLAGS},
    HORIZONTAL_FACING | {"face": ["floor", "wall", "ceiling"]},
)
CHAIN = AXIS | {"axis_along_first": FLAGS, "part": ["start", "middle", "end"]}
STICKY = {"sticky_top": FLAGS, "sticky_east": FLAGS}
KINDS = [
    ("create:creative_motor create:mechanical_bearing create:windmill_bearing", ANY_FACING),
    ("simulated:torsion_spring simulated:swivel_bearing simulated:navigation_table", ANY_FACING),
    ("aeronautics:propeller_bearing aeronautics:wooden_propeller create:white_sail", ANY_FACING),
    ("simulated:modulating_linked_receiver simulated:directional_linked_receiver", ANY_FACING),
    ("create:shaft create:cogwheel create:large_cogwheel create:gearbox create:clutch", AXIS),
    ("create:gearshift create:sequenced_gearshift simulated:analog_transmission", AXIS),
    ("create:rotation_speed_controller simulated:gimbal_sensor create:powered_shaft", AXIS),
    (
        "create:linear_chassis create:radial_chassis",
        AXIS | STICKY,
    ),
    ("create:encased_chain_drive create:adjustable_chain_gearshift", CHAIN),
    (
        "simulated:directional_gearshift simulated:velocity_sensor create:speedometer",
        FACING_AND_AXIS,
    ),
    ("repeater comparator comparator create:pulse_timer create:pulse_extender", HORIZONTAL_FACING),
    (
        "create:powered_latch create:powered_toggle_latch simulated:redstone_accumulator",
        HORIZONTAL_FACING,
    ),
    ("simulated:redstone_inductor simulated:optical_sensor redstone_wall_torch", HORIZONTAL_FACING),
    (
        "simulated:red_portable_engine simulated:steering_wheel offroad:wheel_mount",
        HORIZONTAL_FACING,
    ),
    ("lever create:analog_lever simulated:altitude_sensor create:steam_engine", MOUNTED),
    ("create:redstone_link", ANY_FACING | {"receiver": FLAGS}),
    ("stone slime_block redstone_block redstone_wire white_wool observer", {}),
    ("aeronautics:steam_vent create:fluid_tank computercraft:computer_normal", {}),
]


def make_random_blocks(seed):
    rng, blocks = random.Random(seed), []
    for cell in ((x, y, z) for x in range(5) for y in range(4) for z in range(5)):
        names, properties = rng.choice(KINDS)
        state = ",".join(f"{key}={rng.choice(values)}" for key, values in properties.items())
        data = {"ScrollValue": rng.choice([0, 1, 2, 3, 16, 200]), "State": rng.randrange(16)}
        blocks.append((f"{rng.choice(names.split())}[{state}]", cell, data))
    return [block for block in blocks if rng.random() < 0.85]


@pytest.mark.filterwarnings("ignore::trimtab.engine.errors.InputWarning")
@pytest.mark.parametrize("seed", range(25))
def test_random_build_imports_and_simulates(import_blocks, seed):
    craft = import_blocks(*make_random_blocks(seed))
    sim = Simulation()
    plane = sim.spawn(craft.table, altitude_m=80, trim=False)
    for name in craft.file.signals:
        plane.controls[name] = random.Random(name).choice([0, 7, 15])
    sim.run(5)
    assert plane.state["mass_kg"] == pytest.approx(craft.mass_kg)
    assert plane.state["altitude_m"] > 63
