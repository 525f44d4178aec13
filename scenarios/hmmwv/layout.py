"""Rows of the exchange record. A corner's parts go front left, front right, rear left, rear right."""

CORNERS = 4
CHASSIS, SPINDLE, UPRIGHT, LOWER_ARM, DRAG_LINK = 0, 1, 1 + CORNERS, 1 + 2 * CORNERS, 1 + 3 * CORNERS
CRANKSHAFT, TURBINE, HOUSING = range(3)
STEERING = 0
