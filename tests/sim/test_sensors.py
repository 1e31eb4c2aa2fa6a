import math

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from support import make_block, make_craft, make_weightless_world, spawn_untrimmed
from trimtab.engine.vectors import Quat

STONE = make_block("minecraft:stone", (0, 0, 0))
INS = make_block("ccpe:ins", (0, 2, 0))
TUBE = make_block("ccpe:pitot_tube[facing=south]", (3, 0, 0))
PORT = make_block("ccpe:static_port", (0, -1, 0))


def test_sensor_methods_return_none_without_their_blocks():
    _, plane = spawn_untrimmed(make_craft(STONE, TUBE), speed_mps=5)
    sensors = plane.sensors
    getters = [name for name in dir(sensors) if name.startswith("get_")]
    assert [getattr(sensors, name)() for name in getters] == [None] * 17
    plane.add_block("ccpe:static_port", (0, 1, 0))  # a pitot tube needs one too
    assert (sensors.get_speed(), sensors.get_angles()) == (5, None)
    plane.add_block("ccpe:aic", (0, 2, 0))
    assert None not in [getattr(sensors, name)() for name in getters]


def test_static_ports_report_last_average_and_weighted_values():
    far_port = make_block("ccpe:static_port", (0, 0, 37))
    sensors = spawn_untrimmed(make_craft(STONE, PORT, far_port), altitude_m=163, pitch_deg=90)[
        1
    ].sensors
    assert (sensors.get_altitude(), sensors.get_average_altitude()) == approx((200, 181.5))
    assert sensors.get_pressure() == approx(0.577582, abs=1e-6)
    assert sensors.get_average_pressure() == approx((0.577582 + 0.669597) / 2, abs=1e-6)
    near_weight, far_weight = 1 / math.hypot(0.5, 1.5, 0.5), 1 / math.hypot(0.5, 0.5, 36.5)
    assert sensors.get_weighted_altitude() == approx(
        (163 * near_weight + 200 * far_weight) / (near_weight + far_weight)
    )


def test_pitot_speed_is_signed_and_includes_rotation_and_wind():
    backward_tube = make_block("ccpe:pitot_tube[facing=north]", (0, 1, 0))
    world = make_weightless_world(0, wind={"speed_mps": 4, "from_deg": 0})
    sim, plane = spawn_untrimmed(make_craft(STONE, PORT, TUBE, backward_tube), world, speed_mps=10)
    sim.tick()
    assert (plane.sensors.get_speed(), plane.sensors.get_air_speed()) == approx((-6, -10))
    assert plane.sensors.get_average_air_speed() == approx(0)
    sim, plane = spawn_untrimmed(
        make_craft(STONE, PORT, TUBE), make_weightless_world(0), rates_dps=(0, 0, 60)
    )
    sim.tick()
    assert plane.sensors.get_speed() == approx(
        3 * math.sin(math.radians(3)) * 20
    )  # on the left wing


@pytest.mark.parametrize(
    ("q", "angles"),
    [
        (Rotation.from_euler("x", 10, degrees=True).as_quat(), (10, 0, 0)),
        (Rotation.from_euler("y", 10, degrees=True).as_quat(), (0, 0, -10)),
        (Rotation.from_euler("z", 10, degrees=True).as_quat(), (0, -10, 0)),
        ((0.038135, 0.268536, -0.189308, 0.943714), (10.628, 20.000, -31.434)),
        ((0, 0, 1, 0), (0, 0, 0)),  # exactly inverted
    ],
)
def test_angles_match_game_convention(q, angles):
    sim, plane = spawn_untrimmed(make_craft(STONE, INS, nose="north"), make_weightless_world(0))
    x, y, z, w = q
    plane.craft.body.attitude = Quat(-z, x, -y, w)
    sim.tick()
    assert plane.sensors.get_orientation() == approx(tuple(q), abs=1e-6)
    assert plane.sensors.get_angles() == approx(angles, abs=1e-3)


@pytest.mark.parametrize(
    ("nose", "heading"), [("north", 0), ("east", 90), ("south", 180), ("west", 270)]
)
def test_orientation_is_identity_at_build_heading(nose, heading):
    _, plane = spawn_untrimmed(
        make_craft(STONE, INS, nose=nose), heading_deg=heading, north_m=5, east_m=7
    )
    assert Rotation.from_quat(plane.sensors.get_orientation()).magnitude() == approx(0, abs=1e-12)
    assert plane.sensors.get_body_position() == approx((7, 200, -5))
    assert plane.sensors.get_position() == approx((7, 202, -5))


def test_south_facing_pitch_is_inverted_and_rates_are_filtered():
    sim, plane = spawn_untrimmed(
        make_craft(STONE, INS), make_weightless_world(0), heading_deg=180, rates_dps=(0, 20, 0)
    )
    assert plane.sensors.get_angle_rates() == (0, 0, 0)
    sim.tick(3)
    assert plane.sensors.get_angles().pitch == approx(-3)
    assert plane.sensors.get_angle_rates().pitch_rate == approx(-20 * (1 - 0.65**3))


@pytest.mark.parametrize(
    ("heading", "expected_dps"), [(0, (1, 0, 0)), (180, (-1, 0, 0)), (270, (0, 0, 1))]
)
def test_angular_velocity_is_rotated_twice(heading, expected_dps):
    aircraft = make_craft(STONE, INS, nose="north")
    sim, plane = spawn_untrimmed(
        aircraft, make_weightless_world(0), heading_deg=heading, rates_dps=(0, 1, 0)
    )
    sim.tick()
    assert np.degrees(plane.sensors.get_angular_velocity()) == approx(expected_dps, abs=1e-3)
