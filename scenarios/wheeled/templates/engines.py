"""Engines."""

from typing import NamedTuple

import numpy as np

from collect_base.types import Floats
from collect_base.units import RADPS_PER_RPM
from scenarios.wheeled.sheet import MOST_POINTS, Sheet

_NO_TORQUE = np.zeros((1, 2))


class EngineData(NamedTuple):
    """Its torque is the throttle times `torque_radps_nm`, and `losses_radps_nm`."""

    torque_radps_nm: Floats
    losses_radps_nm: Floats
    top_speed_radps: float
    # Only an engine with a block has a reaction on the chassis.
    block_kgm2: float = 0.0
    # Only an engine with a power limit is cut off at its top speed.
    power_w: float = 0.0


def engine_of(sheet: Sheet) -> EngineData:
    return _ENGINES[sheet.template(_ENGINES)](sheet)


def _shafts(sheet: Sheet) -> EngineData:
    torque, losses = (sheet.table(key) * (RADPS_PER_RPM, 1) for key in ("Torque Map", "Losses Map"))
    pulling_radps = torque[torque[:, 1] + np.interp(torque[:, 0], *losses.T) > 0, 0]
    if pulling_radps.max(initial=0) <= 0:
        raise sheet.error("Torque Map", "never exceeds the losses; correct it")
    return EngineData(torque, losses, pulling_radps.max(), block_kgm2=sheet.positive("Motor Block Inertia"))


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
