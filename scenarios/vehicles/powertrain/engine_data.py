"""Engines."""

import math
from typing import NamedTuple

import numpy as np

from collect_base.types import Floats
from collect_base.units import RADPS_PER_RPM
from scenarios.vehicles.sheet import MOST_POINTS, Sheet

_NO_TORQUE = np.zeros((1, 2))
_SAMPLES = 2001


class EngineData(NamedTuple):
    """Its torque is the throttle times `torque_radps_nm` within the power limit, and `losses_radps_nm`."""

    torque_radps_nm: Floats
    losses_radps_nm: Floats
    # Where its maps stop pulling, or else its rev limit
    top_speed_radps: float
    block_kgm2: float = 0.0
    power_w: float = math.inf

    def torque_nm(self, speeds_radps: Floats, throttle: float) -> Floats:
        full_nm = np.interp(speeds_radps, *self.torque_radps_nm.T)
        full_nm = np.minimum(full_nm, self.power_w / np.maximum(speeds_radps, 1e-9))
        return throttle * full_nm + np.interp(speeds_radps, *self.losses_radps_nm.T)

    @property
    def speeds_radps(self) -> Floats:
        """Closely spaced, from a standstill to the top speed."""
        return np.linspace(0.0, self.top_speed_radps, _SAMPLES)

    @property
    def peak_power_w(self) -> float:
        return float((self.speeds_radps * self.torque_nm(self.speeds_radps, 1.0)).max())


def engine_of(sheet: Sheet, published: bool) -> EngineData:
    engine = _ENGINES[sheet.template(_ENGINES)](sheet)
    speeds_radps = engine.speeds_radps
    pulling = np.flatnonzero((engine.torque_nm(speeds_radps, 1.0) > 0) & (speeds_radps > 0))
    if not len(pulling):
        raise ValueError(f"{sheet.file} gives no torque beyond its losses at any speed; correct its maps")
    engine = engine._replace(top_speed_radps=float(speeds_radps[min(pulling[-1] + 1, _SAMPLES - 1)]))
    return engine if published else engine._replace(losses_radps_nm=_as_friction(engine.losses_radps_nm))


def _as_friction(losses_radps_nm: Floats) -> Floats:
    """Losses that are still there at a standstill would drive a parked vehicle backwards."""
    if np.interp(0.0, *losses_radps_nm.T) >= 0:
        return losses_radps_nm
    slowest_radps = 100 * RADPS_PER_RPM
    running = losses_radps_nm[losses_radps_nm[:, 0] > slowest_radps][: MOST_POINTS - 2]
    return np.vstack([(0.0, 0.0), (slowest_radps, np.interp(slowest_radps, *losses_radps_nm.T)), running])


def _shafts(sheet: Sheet) -> EngineData:
    torque, losses = (sheet.table(key) * (RADPS_PER_RPM, 1) for key in ("Torque Map", "Losses Map"))
    return EngineData(torque, losses, torque[-1, 0], block_kgm2=sheet.positive("Motor Block Inertia"))


def _simple(sheet: Sheet) -> EngineData:
    torque_nm, power_w, top_radps = (sheet.positive(f"Maximum Engine {key}") for key in ("Torque", "Power", "Speed"))
    return EngineData(np.array([(0.0, torque_nm)]), _NO_TORQUE, top_radps, power_w=power_w)


def _simple_map(sheet: Sheet) -> EngineData:
    """Both maps hold their values below a standstill and above the top speed."""
    full, idle = (sheet.table(f"Map {key} Throttle") for key in ("Full", "Zero"))
    top_rpm = sheet.positive("Maximal Engine Speed RPM")
    rpm = np.unique(np.clip([*full[:, 0], *idle[:, 0]], 0, top_rpm))
    full_nm, idle_nm = np.interp(rpm, *full.T), np.interp(rpm, *idle.T)
    tables = (np.column_stack([rpm * RADPS_PER_RPM, each_nm]) for each_nm in (full_nm - idle_nm, idle_nm))
    if len(rpm) > MOST_POINTS:
        raise sheet.error("Map Full Throttle", f"and the other map have over {MOST_POINTS} speeds; thin them out")
    return EngineData(next(tables), next(tables), top_rpm * RADPS_PER_RPM)


_ENGINES = {"EngineShafts": _shafts, "EngineSimple": _simple, "EngineSimpleMap": _simple_map}
