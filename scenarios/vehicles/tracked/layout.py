"""The sizes that the kernel is compiled for, and the rows of the exchange record."""

SIDES, STATIONS = 2, 5
# The arms go from front to rear on the left, and then on the right.
HULL, FIRST_ARM = 0, 1
# The band runs from the sprocket under the road wheels to the idler, and back along the top.
PULLEYS = STATIONS + 2
SPROCKET, IDLER = 0, PULLEYS - 1
# Where it can touch: each pulley, and each span between two
PLACES = 2 * PULLEYS - 1
