"""Rows of the exchange record. Corners follow their first row in the order front left, front right, rear left, rear right."""

CORNERS = 4
CHASSIS, SPINDLE, UPRIGHT, LOWER_ARM = 0, 1, 1 + CORNERS, 1 + 2 * CORNERS
CRANKSHAFT, TURBINE, HOUSING = range(3)
STEERING = 0
