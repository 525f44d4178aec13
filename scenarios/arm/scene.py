"""The arm scene: its settings, and an episode's columns and notes."""

from collections.abc import Iterable
from typing import Annotated, ClassVar

import numpy as np
import pyarrow as pa
from pydantic import Field, InstanceOf
from pydantic.dataclasses import dataclass

from collect_base.fields import CHECKED, Number
from collect_base.types import Columns, Floats, Json
from collect_base.versions import only_version
from drivers.arm import START_CLEARANCE_M, START_INSIDE_LIMITS_RAD, ArmScenario
from drivers.arm_geometry import GROUND_MARGIN_M, JOINT_LIMITS_RAD, JOINTS, LARGEST_STEPS_RAD, clearances_m
from scenarios.arm import parameters
from scenarios.arm.audit import audit_arm
from scenarios.arm.columns import arm_schema, collision_columns, transition_columns
from scenarios.arm.parameters import CONTROL_STEP_S, SETTLING_S
from scenarios.channels.sensors import JointSensors
from scenarios.health.audit import Impossible, Rows, stacked
from scenarios.multibody.backends import Core
from scenarios.scene import Episode, Progress, Scene, Simulation, check_step
from terrain import Ground

_MODEL_VERSION = 1
_STILL_RADPS = 0.01
# The PD law and the contact are explicit.
_LARGEST_STEP_S = 0.001


@dataclass(frozen=True, config=CHECKED)
class Arm(Scene):
    engine: InstanceOf[Core]
    simulation: Simulation
    model_version: Annotated[int, only_version(_MODEL_VERSION)] = _MODEL_VERSION
    MODEL: ClassVar[str] = "arm"
    stiffness_scale: Annotated[Number, Field(ge=0.5, le=2)] = 1.0
    damping_scale: Annotated[Number, Field(ge=0.5, le=1.5)] = 1.0
    sensors: JointSensors | None = None
    unrecorded_defaults: ClassVar[tuple[str, ...]] = "stiffness_scale", "damping_scale", "sensors"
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

    def schema(self) -> pa.Schema:
        return arm_schema(list(self._sensed(np.zeros((0, JOINTS)))))

    def checked_scenario(self, scenario: Json) -> Json:
        checked = ArmScenario.model_validate(scenario)
        start_q = np.array([checked.start_q])
        if clearances_m(start_q) < START_CLEARANCE_M:
            raise ValueError(
                f"start_q is within {START_CLEARANCE_M} m of the ground or a track, and may sag onto it; raise it"
            )
        if (np.abs(start_q) > JOINT_LIMITS_RAD - START_INSIDE_LIMITS_RAD).any():
            raise ValueError(
                f"start_q is within {START_INSIDE_LIMITS_RAD} rad of a joint limit, and may sag past it; move it in"
            )
        return checked.model_dump(mode="json")

    def planned_rows(self, scenario: Json) -> int:
        return scenario["max_steps"]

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

    def simulate(self, scenario: Json, progress: Progress) -> Episode:
        from scenarios.arm.episode import move_arm

        checked = ArmScenario.model_validate(scenario)
        commands_rad = checked.commands_rad()
        states, forces_n, collision, end_reason, watched = move_arm(
            commands_rad, self._gains, self.simulation.step_size_s, self.engine.chosen_solver, progress
        )
        kind, links = collision or (None, [])
        columns = {
            "time_s": (SETTLING_S + CONTROL_STEP_S * np.arange(len(forces_n))).round(10),
            **collision_columns(forces_n, kind),
            **transition_columns(states["q"], states["qd"], commands_rad[: len(states)], states["end_effector_m"]),
            **self._sensed(states["q"][:-1]),
        }
        notes = {
            "terminated_collision": collision is not None,
            "collision_kind": kind,
            "collision_links": links,
            "control_dt_s": CONTROL_STEP_S,
            "step_size_s": self.simulation.step_size_s,
            "max_steps": checked.max_steps,
            "start_q": states["q"][0].tolist(),
            "start_qd": states["qd"][0].tolist(),
            "start_qcmd": checked.start_q,
        }
        return Episode(columns, end_reason, CONTROL_STEP_S * len(forces_n), notes | self.engine.notes() | watched)

    @classmethod
    def standstill_rows(cls, table: pa.Table) -> int:
        return int((np.abs(stacked(table, "qd_{}", range(JOINTS))) < _STILL_RADPS).all(axis=1).sum())

    @classmethod
    def _impossible_rows(cls, rows: Rows, ground: Ground | None) -> Iterable[Impossible]:
        return audit_arm(rows)

    @property
    def _gains(self) -> Floats:
        return np.array([self.stiffness_scale * parameters.STIFFNESS_NM, self.damping_scale * parameters.DAMPING_NMS])

    def _sensed(self, q: Floats) -> Columns:
        return self.sensors.read(q, CONTROL_STEP_S) if self.sensors else {}
