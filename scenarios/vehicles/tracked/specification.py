"""The numbers of m113.toml, which says where each comes from."""

import tomllib
from importlib import resources
from typing import Any, Literal, NamedTuple

type Skid = Literal["reference", "coulomb"]


class BandData(NamedTuple):
    width_m: float
    shear_modulus_m: float
    road_wheel_stiffness_npm: float
    road_wheel_damping_nspm: float
    end_wheel_stiffness_npm: float
    end_wheel_damping_nspm: float
    span_stiffening_npm3: float
    wheel_compliance_m_per_pa: float
    span_compliance_m_per_pa: float
    bump_stop_rad: float
    droop_stop_rad: float
    stop_stiffness_nm: float


class Springs(NamedTuple):
    bar_stiffness_nm: float
    bar_preload_nm: float
    tensioner_n: float


class Differential(NamedTuple):
    share: float
    speed_mps: float
    crawl_mps: float
    capacity_nm: float


class ReferenceSkid(NamedTuple):
    turning_resistance_nms: float
    lag_along_s: float
    lag_across_s: float


class Variant(NamedTuple):
    """One `physics`. Without `springs` it has Chrono's, and without a controlled `differential` the brakes steer.

    The left track's resistances are `left_excess` above the two tracks' mean, and the right's as far below. A brake's
    torque fades below `brake_slip_radps`, as the mean torque of one that chatters does. `rolling_resistance` sets in
    over `onset_s`, since Chrono's shoes hardly stick until the hull has stopped bouncing from its drop.
    """

    final_drive: float
    shift_time_s: float
    drag_area_m2: float
    rolling_resistance: float
    rolling_resistance_nspm: float
    rolling_resistance_ns2pm2: float
    left_excess: float
    brake_slip_radps: float
    onset_s: float
    skid: Skid
    shock_absorber_nms: float
    tension_n: float
    rollover_deg: float
    fastest_start_mps: float
    springs: Springs | None
    differential: Differential | None


def _variant(values: dict[str, Any]) -> Variant:
    own = {key: values.get(key) for key in Variant._fields}
    own["springs"] = own["springs"] and Springs(**values["springs"])
    own["differential"] = own["differential"] and Differential(**values["differential"])
    return Variant._make(own.values())


DATA = tomllib.loads(resources.files(__package__).joinpath("m113.toml").read_text(encoding="utf-8"))
BAND, REFERENCE_SKID = BandData(**DATA["band"]), ReferenceSkid(**DATA["reference_skid"])
VARIANTS = {physics: _variant(DATA[physics]) for physics in ("corrected", "published")}
