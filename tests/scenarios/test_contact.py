"""The tabletop's contact against closed forms, conservation laws and brute force."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collect_base.quaternions import quaternion_of, rotated
from collect_base.rotations import axes, heading
from scenarios.multibody.contact.placing import find_points_at
from scenarios.tabletop import contacts as labels
from scenarios.tabletop.bodies import new_contacts
from scenarios.tabletop.model import Model
from scenarios.tabletop.objects.energy import Inertias
from scenarios.tabletop.objects.layout import Variation, draw_objects
from scenarios.tabletop.objects.placed import Placed
from scenarios.tabletop.objects.shapes import SHAPES, TABLE_TOP_M
from scenarios.tabletop.rig import PUBLISHED_RIG as RIG
from scenarios.tabletop.robot.kinematics import HOME_M
from tests.scenarios.push_rig import IDENTIFIED_FRICTIONS, errors_of, pushes
from tests.scenarios.tabletop_rigs import SCENES, play, scene_of, states_of
from tests.support import REFERENCE, needs_reference, python

G = 9.81
UPRIGHT, LYING = np.eye(3), heading(math.pi / 2, -math.pi / 2)
FRICTION, STATIC = 0.3, 0.375


def objects(*kinds, **variation):
    plain = Variation(**{"friction_spread": 0.0, "mass_spread": 0.0, "static_excess_spread": 0.0} | variation)
    return draw_objects([Placed(kind, 0.16 * k - 0.5, 0.9) for k, kind in enumerate(kinds)], plain, None, 0)


def state(position_m, rotation=UPRIGHT, velocity_mps=(0, 0, 0), spin_radps=(0, 0, 0)):
    return np.concatenate([position_m, quaternion_of(rotation), velocity_mps, spin_radps])


def on_table(height_m, *motion):
    return state((0, -0.6, TABLE_TOP_M + height_m), *motion)


def run(model, duration_s, every_s=0.04):
    """The objects' states, from now on."""
    states = [model.state().objects]
    for _ in range(round(duration_s / every_s)):
        model.advance(HOME_M, round(every_s / model.step_s))
        states.append(model.state().objects)
    return np.array(states)


def tilted(kind, rotation, height_m, angle_rad, **variation):
    """Set down on a table that falls towards +x."""
    slope = heading(0, -angle_rad)
    start = state((0, -0.6, TABLE_TOP_M) + height_m * slope[:, 2], slope @ rotation)
    model = Model(objects(kind, **variation), start[None], 1e-3, RIG)
    tilt_table(model, angle_rad)
    return model


def tilt_table(model, angle_rad):
    table, slope = np.asarray(model.contacts.solids)[5], heading(0, -angle_rad)
    table["axes"], table["centre_m"] = slope.T, (0, 0, TABLE_TOP_M) - 0.025 * slope[:, 2]
    for name in ("still_steps", "sleeps"):
        np.asarray(model.contacts.bodies)[name] = 0


def speeds_mps(states):
    return np.linalg.norm(states[:, 0, 7:10], axis=1)


@pytest.mark.parametrize("contact", ["penalty", "constraint"])
def test_resting_objects_are_carried_by_their_footprints(contact):
    kinds = ",".join(f"{{kind:{kind},x_m:{0.16 * k - 0.48},y_m:0.85}}" for k, kind in enumerate(SHAPES))
    scene = scene_of("flashlight_box", f"scene.objects=[{kinds}]", f"scene.contact={contact}")
    episode = play(scene, settling_frames=25, frames=1)
    weights_n = [G * each["mass_kg"] for each in episode.notes["bodies"][3:]]
    pairs, contacts = (episode.columns[name][0].as_py() for name in ("pairs", "contacts"))
    assert [(pair["body_a"], pair["body_b"], pair["mode"]) for pair in pairs] == [(0, k, 1) for k in range(3, 10)]
    assert [pair["normal_force_n"] for pair in pairs] == pytest.approx(weights_n, rel=1e-3)
    assert [pair["impulse_ns"][2] / 0.04 for pair in pairs] == pytest.approx(weights_n, rel=1e-4)
    for patch, shape in enumerate(SHAPES.values()):
        points_m = np.array([each["point_m"] for each in contacts if each["patch"] == patch])
        [(form, size_m), *_] = shape.parts
        reach_m = {"box": math.hypot(*size_m[:2]), "cylinder": size_m[0], "sphere": 0}[form] / 2
        radii_m = np.linalg.norm(points_m[:, :2] - states_of(episode)[0, patch, :2], axis=1)
        assert radii_m.max() == pytest.approx(reach_m, abs=8e-4)
        assert points_m[:, 2] == pytest.approx(TABLE_TOP_M, abs=2e-5)


@pytest.mark.parametrize(("angle_rad", "resistance_m"), [(0.02, 0.0), (0.1, 0.0), (0.1, 1e-3), (0.02, 1e-3)])
def test_a_can_rolls_down_a_tilt_at_the_closed_form_rate(angle_rad, resistance_m):
    found_mps = speeds_mps(run(tilted("can", LYING, 0.036, angle_rad, rolling_resistance_m=resistance_m), 1.0))
    expected_mps2 = G * max(math.sin(angle_rad) - resistance_m / 0.036 * math.cos(angle_rad), 0) / 1.5
    assert (found_mps[-1] - found_mps[5]) / 0.8 == pytest.approx(expected_mps2, rel=0.002, abs=1e-5)


def test_a_can_on_a_steep_tilt_slips_as_it_rolls():
    states = run(tilted("can", LYING, 0.036, 0.6, friction=0.1, rolling_resistance_m=0.0), 0.32)
    assert np.diff(speeds_mps(states))[-1] / 0.04 == pytest.approx(G * (math.sin(0.6) - 0.1 * math.cos(0.6)), rel=0.002)
    assert np.diff(states[:, 0, 11])[-1] / 0.04 == pytest.approx(2 * 0.1 * G * math.cos(0.6) / 0.036, rel=0.002)


@pytest.mark.parametrize(("kind", "rotation", "height_m"), [("box", LYING, 0.025), ("can", UPRIGHT, 0.062)])
def test_a_block_holds_up_to_the_static_angle_and_then_slides_at_the_kinetic_rate(kind, rotation, height_m):
    model, angle_rad = tilted(kind, rotation, height_m, 0.0), math.atan(1.02 * STATIC)
    for each_rad in math.atan(0.98 * STATIC) * np.sin(np.linspace(0, math.pi / 2, 2000)) ** 2:
        tilt_table(model, each_rad)
        model.advance(HOME_M, 1)
    held = run(model, 5.0)[:, 0, :3]
    assert math.dist(held[-1], held[10]) < 1e-7
    assert abs(held[-1, 0] - height_m * math.sin(each_rad)) < 2e-4

    tilt_table(model, angle_rad)
    found_mps = speeds_mps(run(model, 0.8))
    expected_mps2 = G * (math.sin(angle_rad) - FRICTION * math.cos(angle_rad))
    assert (found_mps[-1] - found_mps[-6]) / 0.2 == pytest.approx(expected_mps2, rel=0.002)


@pytest.mark.parametrize("course_rad", [0.0, 0.5, 2.0])
def test_a_sliding_block_stops_where_coulomb_says_in_any_direction(course_rad):
    direction = heading(course_rad)[:, 0]
    states = run(Model(objects("cube"), on_table(0.0524, UPRIGHT, direction)[None], 1e-3, RIG), 0.6)
    assert states[-1, 0, :3] - states[0, 0, :3] == pytest.approx(direction / (2 * FRICTION * G), abs=1e-3)


@pytest.mark.parametrize(
    ("kind", "rotation", "height_m", "mean_radius_m", "axis"),
    [
        ("cube", UPRIGHT, 0.0524, 0.1038 * (math.sqrt(2) + math.asinh(1)) / 6, 2),
        ("can", UPRIGHT, 0.062, 2 / 3 * 0.0355, 2),
        (
            "box",
            LYING,
            0.025,
            np.hypot(*np.meshgrid(*np.outer([0.129, 0.049], (np.arange(200) + 0.5) / 400))).mean(),
            0,
        ),
    ],
)
def test_a_face_resists_turning_as_an_even_pressure_does(kind, rotation, height_m, mean_radius_m, axis):
    [drawn] = objects(kind)
    spins_radps = run(Model([drawn], on_table(height_m, rotation, (0, 0, 0), (0, 0, 25))[None], 1e-3, RIG), 0.12)[
        :, 0, 12
    ]
    torque_nm = drawn["inertia_kgm2"][axis] * (spins_radps[1] - spins_radps[3]) / 0.08
    assert torque_nm == pytest.approx(FRICTION * G * drawn["mass_kg"] * mean_radius_m, rel=0.03)


def test_a_skidding_ball_ends_up_rolling_at_five_sevenths_of_its_speed():
    model = Model(objects("sphere", rolling_resistance_m=0.0), on_table(0.0325, UPRIGHT, (0.35, 0, 0))[None], 1e-3, RIG)
    assert speeds_mps(run(model, 1.0))[5:] == pytest.approx(0.25, rel=1e-3)


def test_a_ball_that_spins_on_the_spot_slows_down():
    spins_radps = run(Model(objects("sphere"), on_table(0.0325, UPRIGHT, (0, 0, 0), (0, 0, 4))[None], 1e-3, RIG), 1.0)[
        :, 0, 12
    ]
    assert (spins_radps[5] - spins_radps[15]) / 0.4 == pytest.approx(2e-4 * G / (0.4 * 0.0325**2), rel=0.01)
    assert spins_radps[-1] == 0


def test_a_sleeping_stack_is_hit_as_one_that_is_kept_awake():
    starts = [
        on_table(0.0524),
        on_table(0.1048 + 0.062),
        state((-0.35, -0.6, TABLE_TOP_M + 0.0325), UPRIGHT, (0.8, 0, 0)),
    ]
    ends = []
    for may_sleep in (True, False):
        model, slept = Model(objects("cube", "can", "sphere"), np.array(starts), 1e-3, RIG), False
        for _ in range(25):
            np.asarray(model.contacts.bodies)["still_steps"] *= may_sleep
            model.advance(HOME_M, 40)
            slept |= np.asarray(model.contacts.bodies)["sleeps"][4:6].all()
        assert slept == may_sleep
        ends.append(model.state().objects[:, :3])
    assert ends[0] == pytest.approx(ends[1], abs=1e-5)
    assert ends[0][0, 0] > 5e-4


def test_a_skidding_can_ends_up_rolling_at_two_thirds_of_its_speed():
    model = Model(objects("can", rolling_resistance_m=0.0), on_table(0.036, LYING, (0.3, 0, 0))[None], 1e-3, RIG)
    assert speeds_mps(run(model, 2.0))[5:] == pytest.approx(0.2, rel=1e-3)


@pytest.mark.parametrize(("restitution", "step_s"), [(0.15, 1e-3), (0.3, 1e-3), (0.7, 1e-4)])
def test_a_corner_bounces_with_its_restitution(restitution, step_s):
    on_corner = axes((1, 0, 0), (1, 1, 1)).T
    start = on_table(0.095, on_corner, (0, 0, -2))
    rising_mps = run(
        Model(objects("cube", restitution=restitution, stiffness_npm=1e5), start[None], step_s, RIG), 0.03, 1e-3
    )[:, 0, 9]
    assert -rising_mps.max() / rising_mps.min() == pytest.approx(restitution, abs=0.05)


def test_colliding_objects_keep_their_momentum_and_lose_energy():
    drawn, rng = objects(*list(SHAPES)[:5]), np.random.default_rng(0)
    inertias, ways = Inertias.of(drawn), heading(0.3) @ np.array([heading(k * math.tau / 5)[:, 0] for k in range(5)]).T
    states = np.array(
        [state((2, 2, 5) + 0.22 * way, heading(*rng.normal(size=2)), -1.5 * way, rng.normal(0, 8, 3)) for way in ways.T]
    )
    model = Model(drawn, states, 1e-3, RIG)
    found = run(model, 0.32)

    def momenta(now):
        arms_m, masses_kg = now[:, :3] - inertias.masses_kg @ now[:, :3] / inertias.masses_kg.sum(), inertias.masses_kg
        own = rotated(now[:, 3:7], inertias.moments_kgm2 * rotated(now[:, 3:7], now[:, 10:], inverse=True))
        return masses_kg @ now[:, 7:9], (own + masses_kg[:, None] * np.cross(arms_m, now[:, 7:10])).sum(axis=0)

    assert momenta(found[-1])[0] == pytest.approx(momenta(states)[0], abs=1e-9)
    assert momenta(found[-1])[1] == pytest.approx(momenta(states)[1], abs=5e-4)
    assert inertias.energies_j(found[-1]).sum() < inertias.energies_j(states).sum() - 1


def test_a_tumbling_object_in_flight_keeps_its_spin_and_precesses_as_euler_says():
    drawn = objects("flashlight")
    states = run(Model(drawn, state((2, 2, 5), spin_radps=(10, 0, 100))[None], 1e-3, RIG), 0.8)[:, 0]
    x, y, z = rotated(states[:, 3:7], states[:, 10:], inverse=True).T
    assert (np.hypot(x, y), z) == (pytest.approx(10, rel=1e-4), pytest.approx(100, rel=1e-6))
    across_kgm2, _, along_kgm2 = Inertias.of(drawn).moments_kgm2[0]
    turned = (x + 1j * y)[1] / 10 * np.exp(1j * (1 - along_kgm2 / across_kgm2) * 100 * 0.04)
    assert np.angle(turned) == pytest.approx(0, abs=0.01)


def largest_rise_j(episode, stored_j=0.0):
    inertias = Inertias.of(episode.notes["bodies"][3:])
    energies_j = np.array([inertias.energies_j(each) for each in states_of(episode)]) + stored_j
    return (energies_j - np.minimum.accumulate(energies_j)).max()


@pytest.mark.parametrize("seeds", [range(1), pytest.param(range(1, 20), marks=pytest.mark.slow)], ids=["one", "more"])
@pytest.mark.parametrize("name", SCENES)
def test_with_the_robot_away_no_objects_energy_rises(name, seeds):
    """The limit is what lifts an object by a few µm. A contact's spring may give back so much."""
    for seed in seeds:
        episode = play(scene_of(name), seed, settling_frames=0, frames=40, actions=[[0, 0, 0]] * 40)
        assert not episode.notes["robot_contact_frames"]
        assert largest_rise_j(episode) < 5e-5


@pytest.mark.parametrize("kind", SHAPES)
def test_a_thrown_object_only_loses_energy(kind):
    scene, rng = scene_of("flashlight_box", f"scene.objects=[{{kind:{kind},x_m:0,y_m:0.8}}]"), np.random.default_rng(0)
    for _ in range(4):
        thrown = {"velocity_mps": [*rng.normal(0, 0.2, 2), 0], "angular_velocity_radps": list(rng.normal(0, 5, 3))}
        start = {
            "position_m": [0, -0.6, 0.07],
            "quaternion": list(quaternion_of(heading(*rng.normal(0, 2, 2)))),
            **thrown,
        }
        episode = play(scene, settling_frames=0, frames=60, start=[start], actions=[[0, 0, 0]] * 60)
        squeezed_j = [
            sum(3e5 * each["gap_m"] ** 2 / 2 for each in row) for row in episode.columns["contacts"].to_pylist()
        ]
        assert largest_rise_j(episode, np.array(squeezed_j)[:, None]) < 1e-5


@pytest.mark.parametrize(("kind", "resistance_m"), [("can", 0.0), ("can", 2e-4), ("bottle", 2e-4), ("flashlight", 0.0)])
def test_a_cylinder_that_wobbles_on_its_rim_only_loses_energy(kind, resistance_m):
    drawn, shape = objects(kind, rolling_resistance_m=resistance_m), SHAPES[kind]
    height_m = shape.centre_m * math.cos(0.15) + shape.parts[0].size_m[0] / 2 * math.sin(0.15)
    states = run(Model(drawn, on_table(height_m, heading(0, 0.15), (0, 0, 0), (-1, 0, 8))[None], 1e-3, RIG), 20.0)
    energies_j = Inertias.of(drawn * len(states)).energies_j(states[:, 0])[5:]
    assert np.abs(states[25, 0, 10:]).max() > 0.3
    # Within a wobble, the contact's spring takes and gives a little, and velocities lag by half a step.
    assert (energies_j - np.minimum.accumulate(energies_j)).max() < 3e-4
    assert np.diff(energies_j[:475].reshape(-1, 25).mean(axis=1)).max() < 1e-9
    assert not resistance_m or np.abs(states[-1, 0, 7:]).max() < 1e-3


@pytest.mark.parametrize("stiffness_scale", [1.0, 30.0])
def test_an_overlap_at_the_start_throws_nothing(stiffness_scale):
    states = run(
        Model(objects("can"), on_table(0.062 - 0.0019)[None], 1e-3, RIG._replace(stiffness_scale=stiffness_scale)),
        0.4,
        0.004,
    )
    assert speeds_mps(states).max() < 0.02
    assert states[-1, 0, 2] == pytest.approx(TABLE_TOP_M + 0.062, abs=1e-5)


def outermost_m(kind, own_state, directions):
    """How far an object reaches along each direction, from its sizes alone. Edges are rounded by 0.5 mm."""
    shape, turned = SHAPES[kind], rotated(np.tile(own_state[3:7], (len(directions), 1)), directions, inverse=True)
    [part] = shape.parts
    sideways = np.linalg.norm(turned[:, :2], 1 if part.form == "box" else 2, axis=1)
    return (
        directions @ own_state[:3]
        + (part.size_m[0] / 2 - 5e-4) * sideways
        + (part.size_m[2] / 2 - 5e-4) * abs(turned[:, 2])
        + 5e-4
    )


@given(st.integers(0, 2**32), st.sampled_from(["box", "can"]), st.sampled_from(["cube", "can"]), st.booleans())
def test_the_deepest_point_is_the_true_one(seed, first, second, aligned):
    """No direction separates the two better than its normal does, and that by its gap."""
    rng, contacts = np.random.default_rng(seed), new_contacts(objects(first, second), RIG)
    rotations = [heading(*rng.normal(0, 2, 2)) for _ in range(2)]
    rotations[1] = rotations[0] @ heading(*rng.normal(0, 0.01, 2)) if aligned else rotations[1]
    way, states = heading(*rng.normal(0, 2, 2))[:, 0], np.array([state((0, 0, z_m)) for z_m in (4, 5, 2, 2)])
    states[2:, 3:7] = list(map(quaternion_of, rotations))
    for distance_m in np.arange(0.2, 0, -5e-4):
        states[3, :3] = states[2, :3] + distance_m * way
        find_points_at(contacts, states, np.empty((0, 6)))
        points = np.asarray(contacts.points)[: contacts.counts.points]
        if points["gap_m"].min(initial=0) < 0:
            break
    deepest = points[points["gap_m"].argmin()]
    tried = deepest["normal"] + rng.normal(size=(3000, 3)) * np.geomspace(1e-9, 3, 3000)[:, None]
    tried /= np.linalg.norm(tried, axis=1, keepdims=True)
    gaps_m = -outermost_m(second, states[3], -tried) - outermost_m(first, states[2], tried)
    assert gaps_m.max() == pytest.approx(deepest["gap_m"], abs=5e-6)
    assert deepest["gap_m"] > -5.1e-4


def test_a_stack_stands_still():
    heights_m, rotations = (0.0524, 0.1048 + 0.062, 0.2288 + 0.025), (UPRIGHT, heading(1.0), heading(0.4) @ LYING)
    model = Model(objects("cube", "can", "box"), np.array(list(map(on_table, heights_m, rotations))), 1e-3, RIG)
    states = run(model, 3.0)
    assert states[-1, :, :7] == pytest.approx(states[25, :, :7], abs=1e-6)
    assert set(labels.labelled(model.points, np.asarray(model.contacts.solids)["part"])["mode"]) == {labels.STICKING}


@needs_reference
@pytest.mark.slow
def test_the_cube_flies_as_the_measured_one():
    assert "275 tosses" in python(REFERENCE / "compare_tosses.py", REFERENCE / "measured/cube_tosses.npz").stdout


@needs_reference
@pytest.mark.slow
def test_pushed_shapes_end_near_the_measured_ones():
    """A sample of the half that the frictions were not fitted to. `benchmarks.identify_pushes` has all of it."""
    errors = [
        errors_of(each, *IDENTIFIED_FRICTIONS)
        for each in np.random.default_rng(0).choice(pushes()[1::2], 200, replace=False)
    ]
    assert (np.mean(errors, axis=0) < (4.5, 4.0)).all()
