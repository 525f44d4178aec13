"""The sizes that the kernel is compiled for, and the rows of the exchange record that every vehicle has."""

# Front left, front right, rear left, rear right
CORNERS = 4
CHASSIS, SPINDLE = 0, 1
# With double wishbones, tie rods that have mass, two anti-roll bars and a Pitman arm
MOST_BODIES = 27
MOST_STRUTS = 2 * CORNERS
# A driveline without shafts leaves this row unused.
DRIVESHAFT = 0
STEERING = 0
