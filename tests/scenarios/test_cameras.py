"""The renderer and the contact splat."""

import copy

import imagecodecs
import numpy as np
import pytest

from collect_base.rotations import heading
from scenarios.channels.rendering.camera import Camera
from scenarios.channels.rendering.meshes import box
from scenarios.tabletop.contacts import CONTACT
from scenarios.tabletop.filming import appearance
from scenarios.tabletop.filming.cameras import EGO as MOUNTED_EGO
from scenarios.tabletop.filming.cameras import SIDE_CAMERAS, Cameras
from scenarios.tabletop.filming.film import Film
from scenarios.tabletop.filming.looks import Filming, draw_looks
from scenarios.tabletop.filming.room import Room
from scenarios.tabletop.filming.splat import Splat
from scenarios.tabletop.model import Model
from scenarios.tabletop.objects.layout import Beams, Variation, draw_objects
from scenarios.tabletop.objects.placed import Placed
from scenarios.tabletop.objects.shapes import TABLE_TOP_M
from scenarios.tabletop.rig import PUBLISHED_RIG as RIG
from scenarios.tabletop.robot import kinematics as robot
from scenarios.tabletop.start import start_states
from tests.scenarios.tabletop_rigs import scene_of

LOOKS = draw_looks(None, 0, 0, {})
STAGE = appearance.stage(LOOKS, close_up=False)
LEVEL = Camera(np.zeros(3), np.eye(3), 1.408)
EGO = MOUNTED_EGO.at(robot.Posture(robot.joint_angles_rad(np.array([0.2, 0.7, 0.1]))))


def splat(points_m, forces_n, camera=LEVEL):
    contacts = np.zeros(np.size(points_m) // 3, CONTACT)
    contacts["point_m"], contacts["force_n"] = np.reshape(points_m, (-1, 3)), np.reshape(forces_n, (-1, 3))
    contacts["patch"] = range(len(contacts))
    return Splat().draw(contacts, camera, 256)


def contacts_of(*overrides, actions=((0, 0, 0),) * 5):
    world = scene_of("flashlight_box", *overrides).start(
        {"name": "a", "seed": 0, "frames": 1, "settling_frames": 0}, lambda _: None
    )
    world.advance(np.array(actions, float))
    found = world.value("contacts")
    return np.rec.fromarrays([found[name] for name in CONTACT.names], CONTACT), world.state.objects


def picture(mesh, camera):
    room = Room([*appearance.scenery(LOOKS, RIG, None), mesh], STAGE, appearance.patterns(LOOKS), {}, 256)
    [seen] = room.render(np.tile(np.eye(4), (3, 1, 1)), [camera])
    room.close()
    return seen.astype(float)


def test_the_splat_matches_the_worked_example():
    points_m, forces_n = [(1.0, 0, 0), (0.5, -0.02, 0)], [(0.0, -3, 4), (0, 20, 0)]
    both = splat(points_m, forces_n)
    assert [each.any(axis=2).sum() for each in (*map(splat, points_m, forces_n), both)] == [177, 441, 456]
    expected = [(0, 0, 0), (128, 204, 26), (172, 133, 61), (219, 57, 99), (255, 0, 128), (0, 0, 0)]
    assert both[128, [120, 121, 128, 131, 146, 147]].astype(int) == pytest.approx(np.array(expected), abs=1)


def test_the_splat_leaves_out_what_the_camera_cannot_see():
    assert not splat([(-1.0, 0, 0), (0.04, 0, 0), (1, 0.86, 0), (1, 0, 0)], [(0, 0, 5.0)] * 3 + [(0, 0, 1e-4)]).any()
    assert not splat([], []).any()
    assert splat([(1.0, 0.845, 0)], [(0, 0, 20.0)])[:, 0].any()
    assert not splat([(1.0, 0.845, 0)], [(0, 0, 20.0)])[:, 20:].any()


@pytest.mark.parametrize("camera", [EGO, *SIDE_CAMERAS], ids=["ego", "side_1", "side_2"])
@pytest.mark.parametrize("point_m", [(0.2, 0.7, 0.0), (-0.1, 0.5, -0.05), (0.05, 0.9, 0.1)])
def test_a_splat_lands_where_the_renderer_draws_its_point(camera, point_m):
    seen = picture(box((0.012,) * 3, (0, 1, 0)).moved(point_m), camera)
    drawn = np.argwhere(seen[..., 1] > seen[..., 0] + 40).mean(axis=0)
    assert np.argwhere(splat([point_m], [(0, 0, 1.0)], camera).any(axis=2)).mean(axis=0) == pytest.approx(
        drawn, abs=0.8
    )


@pytest.mark.parametrize(("kind", "area_m2"), [("can", np.pi * 0.036**2), ("cube", 0.1048**2)])
def test_a_resting_object_is_drawn_as_its_footprint(kind, area_m2):
    contacts, [state] = contacts_of(f"scene.objects=[{{kind:{kind},x_m:0.2,y_m:0.8}}]")
    above = Camera(np.array([*state[:2], TABLE_TOP_M + 0.3]), heading(0, -np.pi / 2), 1.408)
    drawn = Splat().draw(contacts, above, 256)
    covered, pixel_m = np.argwhere(drawn.any(axis=2)), 0.3 / 150.739
    assert len(covered) * pixel_m**2 == pytest.approx(area_m2, rel=0.08)
    assert covered.mean(axis=0) == pytest.approx([127.5, 127.5], abs=0.5)
    assert len(np.unique(drawn[tuple(covered.T)], axis=0)) == 1
    assert drawn[120:136, 120:136].any(axis=2).all()


def test_the_splat_can_leave_the_table_out():
    cans = "scene.objects=[{kind:can,x_m:0.1,y_m:0.6},{kind:can,x_m:0.18,y_m:0.6}]", "scene.variation.shift_m=0"
    contacts, _ = contacts_of(*cans, actions=[(0, 0, 1)] * 8 + [(1, 0, 0)] * 9)
    for choice, bodies_a in (("all", [0, 2, 3]), ("objects", [2, 3]), ("robot", [2])):
        chosen = contacts[np.isin(contacts["body_a"], bodies_a)]
        assert sorted(set(chosen["body_a"])) == bodies_a
        assert np.array_equal(Splat(contacts=choice).draw(contacts, EGO, 256), Splat().draw(chosen, EGO, 256))


def test_things_cast_shadows_and_have_smooth_edges():
    centre_m, camera = np.array([0.0, 0.7, 0.15]), SIDE_CAMERAS[0]
    seen = picture(box((0.05,) * 3, (0, 0, 1)).moved(centre_m), camera)
    shadow_m = centre_m + STAGE.lamp.rotation[:, 0] * (TABLE_TOP_M - centre_m[2]) / STAGE.lamp.rotation[2, 0]
    (u0, v0, _), (u1, v1, _) = camera.project(shadow_m + np.array([(0, 0, 0), (0.08, 0, 0)]), 256).astype(int)
    assert 0 < seen[v0, u0, 0] < 0.7 * seen[v1, u1, 0]
    table, floor = seen[v1, u1], np.median(seen[seen[..., 2] > seen[..., 0] + 50], axis=0)
    assert (np.abs(seen - (table + floor) / 2) < 3).all(axis=2).sum() > 30


def test_a_bent_beam_is_drawn_bent():
    drawn = draw_objects([Placed("flashlight", 0.3, 0.65)], Variation(), Beams(), 0)
    drawn = [each | {"hue": 1 / 3 if each is drawn[-1] else 2 / 3} for each in drawn]
    state = Model(drawn, start_states(drawn, None), 1e-3, RIG).state()
    film = Film(Filming(Cameras(), (), LOOKS), drawn, state, RIG, None)
    u, v, _ = SIDE_CAMERAS[0].project(np.array([[0, 0.79, 0.25]]), 256)[0].astype(int)

    def green_above_the_middle():
        red, green, blue = film.seen(state, np.empty(0, CONTACT))["side_1"][v, u]
        return green > 80 and max(red, blue) < green / 2

    assert not green_above_the_middle()
    state.beam_nodes_m[3][1, ..., 2] += 0.17
    assert green_above_the_middle()
    film.room.close()


def test_flow_follows_a_beam_as_it_bends():
    """Its middle rises by 3 cm and its ends stay, so a point rises in proportion to its distance from an end."""
    drawn, camera = draw_objects([Placed("flashlight", 0.3, 0.65)], Variation(), Beams(), 0), SIDE_CAMERAS[0]
    state = Model(drawn, start_states(drawn, None), 1e-3, RIG).state()
    bent = copy.deepcopy(state)
    bent.beam_nodes_m[3][1, ..., 2] += 0.03
    film = Film(Filming(Cameras(), ("depth", "segmentation", "flow"), LOOKS), drawn, state, RIG, None)
    stored = film.encoded(state, np.empty(0, CONTACT), bent)
    depth_m, bodies, flow_px = (
        imagecodecs.imread(stored[f"side_1_{each}"]) for each in ("depth", "segmentation", "flow")
    )
    film.room.close()
    pixels = np.argwhere(bodies == 7)[:, ::-1]
    rays = np.column_stack([pixels, np.ones(len(pixels))]) @ np.linalg.inv(camera.intrinsics((256, 256))).T
    points_m = camera.position_m + depth_m[bodies == 7, None] * rays @ camera.pose()[:3, :3].T
    points_m[:, 2] += 0.03 * (1 - np.abs(points_m[:, 0]) / 0.22)
    expected_px = camera.project(points_m, 256)[:, :2] - 0.5 - pixels
    assert np.abs(flow_px[bodies == 7] - expected_px).mean() < 0.25 * np.abs(expected_px).mean()  # its skin turns too
    assert not flow_px[(bodies >= -2) & (bodies != 7)].any()
