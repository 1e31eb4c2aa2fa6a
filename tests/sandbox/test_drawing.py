"""Rendered positions and sizes, checked against geometry and the simulation."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import SHARED, make_block, make_craft, needs_shared, spawn_untrimmed
from trimtab.fileio.resources import AIRCRAFT
from trimtab.sandbox.draw.camera import Camera, CameraRig, CameraTarget, make_camera_axes
from trimtab.sandbox.draw.canvas import Canvas
from trimtab.sandbox.draw.instruments import list_warnings
from trimtab.sandbox.draw.landscape import Landscape
from trimtab.sandbox.draw.mesh import Mesh, make_box
from trimtab.sandbox.draw.scene import MeshRenderer, build_model, make_translation
from trimtab.sandbox.draw.shapes_2d import ShapeBatch
from trimtab.sandbox.session.dropped_cargo import list_dropped_cargo
from trimtab.sandbox.session.force_diagram import compute_force_diagram
from trimtab.sim import Simulation
from trimtab.worlds.world_file import load_world

SUN = np.array([0.0, 0, -1])


def get_world_vertices(plane):
    model = build_model(plane)
    transforms = model.compute_transforms(model.read_pose(plane.craft))[model.mesh.joints]
    return model, np.einsum("nij,nkj->nki", transforms[:, :3, :3], model.mesh.quads) + transforms[
        :, None, :3, 3
    ]


@given(st.floats(0, 6.3), st.floats(5, 40), st.floats(5, 40))
def test_rectangle_coverage_equals_area(angle_rad, length, width):
    canvas, half_length = Canvas((100, 100), 1), np.exp(1j * angle_rad) * length / 2
    with ShapeBatch(canvas, canvas.area) as batch:
        batch.add_lines(
            np.array([50 + 50j - half_length]), np.array([50 + 50j + half_length]), width, "white"
        )
    # Samples are 0.5 px apart, so each edge has an error of up to 0.25 px.
    assert (canvas.get_pixels() & 255).sum() / 255 == pytest.approx(
        length * width, abs=(length + width) / 2 + 0.3
    )


def test_rasterizer_applies_depth_test_and_near_clipping():
    canvas = Canvas((200, 100))
    camera = Camera(canvas.surface.get_rect(), np.zeros(3), make_camera_axes(0, 0), 90, 0.1)
    parts = [(make_box((5, 0, 0), (0, 2, 1)), "red"), (make_box((9, 0, 0), (0, 9, 3)), "blue")]
    parts.append((make_box((0, 0, 2), (2000, 2000, 0)), "#00ff00"))
    mesh = Mesh.from_meshes(Mesh.from_quads(quads, colour, is_lit=False) for quads, colour in parts)
    MeshRenderer(canvas, camera, SUN).draw_mesh(mesh, make_translation((0, 0, 0)))
    pixels = canvas.get_pixels()
    assert (pixels == 0xFF0000).sum() == 20 * 10  # at a focal length of 50 pixels
    assert (pixels[60:] == 0x00FF00).all() and not pixels[:40].any()


@pytest.mark.parametrize("name", ["alpine", "desert", "overworld"])
def test_rendered_terrain_matches_collision_terrain(name):
    world, canvas = load_world(name), Canvas((400, 400))
    eye_m = np.array([900, 3100, -world.compute_ground_altitude_m(900.0, 3100.0) - 30])
    camera = Camera(canvas.surface.get_rect(), eye_m, make_camera_axes(1, 1.2), 70, 0.1)
    inverse_depths = Landscape(world).draw_backdrop(canvas.get_pixels(), camera, 0)[:200, :200]
    down, right = (np.mgrid[:200, :200] * 2 + 1 - 200) / camera.focal_px
    rendered_m = (
        eye_m
        + np.stack([right, down, np.ones_like(down)], 2) @ camera.axes / inverse_depths[..., None]
    )
    terrain_m = world.compute_ground_altitude_m(rendered_m[..., 0], rendered_m[..., 1])
    assert np.ptp(terrain_m) > 0.2
    assert abs(terrain_m + rendered_m[..., 2]).max() < 0.25


def test_terrain_has_no_cracks_between_grids():
    canvas = Canvas((990, 596))
    camera = Camera(
        canvas.surface.get_rect(), np.array([1500.0, 0, -170]), make_camera_axes(0, 0.2), 54, 0.1
    )
    assert (
        Landscape(load_world("overworld")).draw_backdrop(canvas.get_pixels(), camera, 0)[100:].all()
    )


@pytest.mark.parametrize("name", AIRCRAFT.list_names())
def test_parked_aircraft_touches_ground_and_fills_view(name):
    plane = Simulation().spawn(name)
    model, points_m = get_world_vertices(plane)
    ground_m = plane.simulation.world.ground.altitude_m
    assert -points_m[..., 2].max() == pytest.approx(ground_m, abs=0.08 * model.radius_m)
    canvas, pose = Canvas((400, 400)), model.read_pose(plane.craft)
    camera = CameraRig().make_top_camera(
        canvas.surface.get_rect(), CameraTarget(model, pose, lambda *_: ground_m, (0, 0))
    )
    MeshRenderer(canvas, camera, SUN).draw_mesh(model.mesh, model.compute_transforms(pose))
    assert 100 < canvas.get_pixels().any(axis=0).sum() < 300


@pytest.mark.parametrize("name", ["trainer", "park-trainer"])
def test_positive_pitch_input_raises_elevator_trailing_edge(name):
    heights_m = []
    for pitch in (0, 1):
        sim, plane = spawn_untrimmed(name)
        plane.controls.pitch = pitch
        sim.run(0.3)
        plane.craft.body.update(attitude=(0, 0, 0, 1), position_m=(0, 0, 0))
        points_m = get_world_vertices(plane)[1].reshape(-1, 3)
        if not pitch:
            outboard = abs(points_m[:, 1]) > 0.25 * points_m[:, 1].max()
            edge = outboard & (points_m[:, 0] < points_m[outboard, 0].min() + 1e-3)
        heights_m.append(-points_m[edge, 2].mean())
    assert heights_m[1] > heights_m[0] + 0.005


def test_vtol_propeller_discs_follow_motor_axes_in_cruise():
    plane = Simulation().spawn("tilt-tri", altitude_m=30, speed_mps=15, cruise=True)
    model = build_model(plane)
    transforms = model.compute_transforms(model.read_pose(plane.craft))
    for motor, joint in zip(plane.craft.motors, dict.fromkeys(model.blur_mesh.joints), strict=True):
        assert (transforms[0].T @ transforms[joint])[:3, :3] @ [0, 0, -1] == pytest.approx(
            motor.axis, abs=1e-9
        )
    assert plane.craft.motors[0].axis.x > 0.99


def test_hidden_block_faces_are_culled():
    _, plane = spawn_untrimmed(make_craft(make_block("stone", (0, 0, 0), (29, 29, 29))))
    assert len(build_model(plane).mesh.quads) == 6 * 30 * 30


@needs_shared
def test_rcforge_models_match_span_and_tolerate_invalid_visual_fields():
    for path in (SHARED / "rcforge" / "aircraft").glob("*.json"):
        table = json.loads(path.read_text())
        for invalid_value in (None, "x", [{"x": "y"}]):
            if invalid_value:
                table["parts"][0]["bodyLoft"] = invalid_value
                for surface in table["surfaces"]:
                    surface["panel"] = {"outline": invalid_value, "controlHinge": [[0, 0], [0, 0]]}
            model = build_model(Simulation().spawn(table))
            assert np.isfinite(model.mesh.quads).all()
            if table["surfaces"] and not invalid_value:
                assert (model.max_corner_m - model.min_corner_m)[1] == pytest.approx(
                    table["reference"]["spanM"], rel=0.1
                )


@pytest.mark.parametrize("name", ["trainer", "park-trainer", "quad-6s"])
def test_force_diagram_balances_in_trim_and_parts_sum_to_totals(name):
    plane = Simulation().spawn(name, launch="air")
    diagram = compute_force_diagram(plane, by_part=True)
    weight_n = plane.state["mass_kg"] * plane.craft.world.gravity_mps2.z
    assert np.linalg.norm(diagram.totals_n["Weight"]) == pytest.approx(weight_n)
    assert np.linalg.norm(diagram.net_n) < 0.01 * weight_n
    assert ("Universal drag" in diagram.arrows) == (name == "trainer")
    for source, rows in diagram.arrows.items():
        assert rows[:, 3:].sum(axis=0) == pytest.approx(diagram.totals_n[source], abs=1e-6)


def test_lift_centre_is_midpoint_of_equal_sails_and_none_when_lift_cancels():
    def compute_diagram(facing):
        sails = (
            make_block("create:white_sail[facing=up]", (0, 0, 1)),
            make_block(f"create:white_sail[facing={facing}]", (0, 0, -1)),
        )
        _, plane = spawn_untrimmed(
            make_craft(make_block("oak_planks", (0, 0, 0)), *sails), speed_mps=20
        )
        return compute_force_diagram(plane, by_part=False)

    assert compute_diagram("up").lift_centre_m == pytest.approx([0, 0, 0], abs=1e-9)
    assert compute_diagram("down").lift_centre_m is None and compute_diagram("down").lift_cancels


def test_dropped_cargo_follows_parabola():
    sim = Simulation("still-air")
    plane = sim.spawn("hauler", altitude_m=50)
    plane.controls["drop"] = 1
    sim.run(4)
    cargo, (dropped,) = plane.craft.cargo[0], list_dropped_cargo(plane.craft)
    range_m = 18 * (2 * -cargo.position_m.z / 9.80665) ** 0.5
    assert dropped.has_landed and dropped.position_m == pytest.approx(
        (cargo.position_m.x + range_m, 0, 0), abs=0.01
    )


def test_warnings_follow_channels():
    sim, plane = spawn_untrimmed(
        "park-trainer", "northfield", speed_mps=6, pitch_deg=40, battery_soc=0.01, throttle=1
    )
    sim.tick()
    assert {"STALL", "LOW VOLTAGE"} <= set(list_warnings(plane.state))
    assert list_warnings(Simulation().spawn("trainer").state) == []
    assert list_warnings({"stress_remaining_su": -1, "outside_polar": True}) == [
        "OVERSTRESSED",
        "OUTSIDE POLAR DATA",
    ]
