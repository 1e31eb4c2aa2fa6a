import pytest

from support import make_block, make_craft
from trimtab.sim import Simulation
from trimtab.systems.contact import broad_phase

CROSS = make_craft(
    make_block("oak_planks", (-4, 0, 0), (4, 0, 0)),
    make_block("slime_block", (0, 1, -3), (0, 1, 5)),
    make_block("oak_planks", (0, 2, 0), (0, 4, 0)),
)


def simulate_tumble(aircraft, world, east_m):
    sim = Simulation(world, compiled=False)
    plane = sim.spawn(aircraft, east_m=east_m, north_m=east_m, speed_mps=6)
    plane.craft.body.angular_velocity_radps = (3, 2, 1)
    touched = set()
    for _ in range(150):
        sim.step()
        touched |= {point.row_index for point in plane.craft.contacts if point.touching}
    assert len(touched) > 2
    return dict(plane.state)


@pytest.mark.parametrize("east_m", [0, 4321], ids=["flat", "hills"])
@pytest.mark.parametrize(("aircraft", "world"), [(CROSS, "overworld"), ("park-trainer", "alpine")])
def test_culling_distant_points_does_not_change_flight(aircraft, world, east_m, monkeypatch):
    culled_state = simulate_tumble(aircraft, world, east_m)
    monkeypatch.setattr(broad_phase, "MARGIN_FRACTION", 1e6)
    assert simulate_tumble(aircraft, world, east_m) == culled_state
