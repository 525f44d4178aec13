"""Drive the M113."""

import math

import numpy as np

from collect_base.units import GRAVITY_MPS2
from collectors import simulate
from tests.support import scenario

MASS_KG = 11_395.3
WEIGHT_N = MASS_KG * GRAVITY_MPS2
GAUGE_M, LENGTH_M, SPROCKET_M, SHOE_FRICTION = 2.159, 2.667, 0.245, 0.8


def run(chosen, *overrides, placed=()):
    """The columns, and the sidecar."""
    keys = {"obstacles": {"placed": list(placed)}} if placed else {}
    table, notes = simulate("m113", "channels=[powertrain,suspension,contact]", *overrides, scenario=chosen, **keys)
    return {name: table[name].to_numpy().astype(float) for name in table.column_names[4:]}, notes


def drive(duration_s, *overrides, speed_mps=None, **driver):
    start = {"start": {"speed_mps": speed_mps}} if speed_mps else {}
    rows, notes = run(scenario(duration_s=duration_s, **driver) | start, *overrides)
    assert (notes["end_reason"], notes["diverged"]) == ("time_limit", False)
    return rows


def slope(grade, uphill_deg=0):
    return "terrain=slope", f"terrain.slope_deg={math.degrees(math.atan(grade))}", f"terrain.uphill_deg={uphill_deg}"


def tracks(rows, name):
    return np.array([rows[name.format(side)] for side in ("left", "right")])
