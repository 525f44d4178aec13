"""The arm scene: its settings, and an episode's columns and notes."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
import pyarrow as pa
from pydantic import Field, InstanceOf
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.types import Floats, Json
from collect_base.versions import only_version
from drivers.arm import START_CLEARANCE_M, START_INSIDE_LIMITS_RAD, ArmPolicyScenario, ArmScenario
from drivers.arm_geometry import GROUND_MARGIN_M, JOINT_LIMITS_RAD, JOINTS, LARGEST_STEPS_RAD, clearances_m
from scenarios.arm import parameters
from scenarios.arm.audit import audit_arm
from scenarios.arm.columns import arm_schema
from scenarios.arm.parameters import CONTROL_STEP_S
from scenarios.channels.sensors import JointSensors
from scenarios.health.audit import Impossible, Known, Rows, stacked
from scenarios.health.endings import check_start
from scenarios.multibody.backends import Core
from scenarios.rollout import Action, Pilot, Playback
from scenarios.scene import Episode, Progress, Simulation, check_step
from scenarios.stepped import SteppedScene

if TYPE_CHECKING:  # it loads PyChrono
    from scenarios.arm.world import ArmWorld

_MODEL_VERSION = 2
_STILL_RADPS = 0.01
# The PD law and the contact are explicit.
_LARGEST_STEP_S = 0.001


@dataclass(frozen=True, config=CHECKED)
class Arm(SteppedScene["ArmWorld"]):
    engine: InstanceOf[Core]
    simulation: Simulation
    model_version: Annotated[int, only_version(_MODEL_VERSION)] = _MODEL_VERSION
    MODEL: ClassVar[str] = "arm"
    stiffness_scale: Annotated[Number, Field(ge=0.5, le=2)] = 1.0
    damping_scale: Annotated[Number, Field(ge=0.5, le=1.5)] = 1.0
    sensors: JointSensors | None = None
    KIND = "arm"
    action = Action(tuple(f"act_{joint}" for joint in range(JOINTS)), -LARGEST_STEPS_RAD, LARGEST_STEPS_RAD)
    observed = (
        *(f"{name}_{joint}" for name in ("q", "qd", "qcmd") for joint in range(JOINTS)),
        *(f"ee_base_{axis}" for axis in "xyz"),
    )
    index_keys: ClassVar[tuple[str, ...]] = (
        *("episode_id", "split", "rows", "terminated_collision", "collision_kind", "collision_links"),
        *("start_q", "start_qd", "start_qcmd", "csv_path"),
    )

    def __post_init__(self) -> None:
        check_step(self.simulation.step_size_s, _LARGEST_STEP_S)
        if {self.simulation.record_step_s, self.simulation.driver_sample_step_s} != {CONTROL_STEP_S}:
            raise ValueError(
                f"a row of the arm is one control step; leave simulation.record_step_s and "
                f"simulation.driver_sample_step_s at {CONTROL_STEP_S}"
            )

    @property
    def tick_s(self) -> float:
        return CONTROL_STEP_S

    def schema(self) -> pa.Schema:
        return arm_schema(self.sensors.channel(CONTROL_STEP_S).fields() if self.sensors else [])

    def ticks(self, scenario: Json) -> range:
        checked = _parsed(scenario)
        return range(checked.max_steps if isinstance(checked, ArmScenario) else _steps(checked.duration_s))

    def start(self, scenario: Json, progress: Progress) -> "ArmWorld":
        from scenarios.arm.world import ArmWorld

        checked, step_s, solver = _parsed(scenario), self.simulation.step_size_s, self.engine.chosen_solver
        return ArmWorld(np.array(checked.start_q), checked.first_row, self._gains, step_s, solver, self.sensors)

    def pilot(self, scenario: Json, world: "ArmWorld") -> Pilot:
        checked = _parsed(scenario)
        if isinstance(checked, ArmScenario):
            return Playback(np.diff(checked.commands_rad(world.command_rad), axis=0))
        return self._robot_feedback(checked, self.ticks(scenario))

    def retimed(self, scenario: Json, duration_s: float | None, warm_up: bool) -> Json:
        start = _parsed(scenario).model_dump(include={"name", "start_q", "first_row"}, exclude_none=True)
        steps = _steps(duration_s) if duration_s else len(self.ticks(scenario))
        return start | {"targets": [start["start_q"]], "max_steps": steps}

    def check_installation(self) -> None:
        self.engine.check_installation()

    def index_header(self) -> Json:
        config = {
            "control_dt_s": CONTROL_STEP_S,
            "step_size_s": self.simulation.step_size_s,
            "joint_limits_lo": (-JOINT_LIMITS_RAD).tolist(),
            "joint_limits_hi": JOINT_LIMITS_RAD.tolist(),
            "dq_max": LARGEST_STEPS_RAD.tolist(),
            "pd_kp": self._gains[0].tolist(),
            "pd_kd": self._gains[1].tolist(),
            "pd_tau_max": parameters.TORQUE_LIMITS_NM.tolist(),
            "link_families": parameters.COLLISION_FAMILIES,
            "track_shoe_family": parameters.TRACK_FAMILY,
            "adjacent_link_pairs": sorted(map(sorted, parameters.ADJACENT)),
            "contact_force_threshold_n": parameters.TOUCH_N,
            "ground_plane_z": 0.0,
            "ground_contact_margin": GROUND_MARGIN_M,
            "joint_limit_eps": parameters.LIMIT_TOLERANCE_RAD,
            "collision_links": list(parameters.LINKS),
            "arm_scale": 2.0,
            "row_filter": {"enabled": False, "mode": "write_all_transitions"},
        }
        return {"config": config}

    @classmethod
    def standstill_rows(cls, table: pa.Table) -> int:
        return int((np.abs(stacked(table, "qd_{}", range(JOINTS))) < _STILL_RADPS).all(axis=1).sum())

    @classmethod
    def _impossible_rows(cls, rows: Rows, known: Known) -> Iterable[Impossible]:
        return audit_arm(rows)

    @property
    def _gains(self) -> Floats:
        return np.array([self.stiffness_scale * parameters.STIFFNESS_NM, self.damping_scale * parameters.DAMPING_NMS])

    def _checked(self, scenario: Json) -> Json:
        checked = _parsed(scenario)
        start_q = np.array([checked.start_q])
        if clearances_m(start_q) < START_CLEARANCE_M:
            raise ValueError(
                f"start_q is within {START_CLEARANCE_M} m of the ground or a track, and may sag onto it; raise it"
            )
        if (np.abs(start_q) > JOINT_LIMITS_RAD - START_INSIDE_LIMITS_RAD).any():
            raise ValueError(
                f"start_q is within {START_INSIDE_LIMITS_RAD} rad of a joint limit, and may sag past it; move it in"
            )
        if checked.first_row and clearances_m(np.array([checked.first_row.q])) <= GROUND_MARGIN_M:
            raise ValueError("first_row.q touches the ground or a track; raise it")
        if isinstance(checked, ArmPolicyScenario):
            if checked.warmup_s:
                raise ValueError("the arm settles by itself; set warmup_s=0")
            self._check_policy(checked.policy())
        return checked.model_dump(mode="json", exclude_none=True)

    def _episode(self, scenario: Json, world: "ArmWorld", ticks: range, end_reason: str) -> Episode:
        from scenarios.arm.world import REMEDY

        check_start(end_reason, world.tick - ticks.start, REMEDY)
        kind, links = world.collision or (None, [])
        notes = {
            "terminated_collision": kind is not None,
            "collision_kind": kind,
            "collision_links": links,
            "control_dt_s": CONTROL_STEP_S,
            "step_size_s": self.simulation.step_size_s,
            "max_steps": len(ticks),
            **world.notes(ticks.start),
        }
        notes |= self.engine.notes() | world.health_notes()
        return Episode(world.columns(ticks.start), end_reason, CONTROL_STEP_S * world.tick, notes)


def _parsed(scenario: Json) -> ArmScenario | ArmPolicyScenario:
    return (ArmPolicyScenario if "driver" in scenario else ArmScenario).model_validate(scenario)


def _steps(duration_s: float) -> int:
    return max(round(duration_s / CONTROL_STEP_S), 1)
