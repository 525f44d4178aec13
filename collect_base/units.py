"""Constants, and other units in SI."""

import math

GRAVITY_MPS2 = 9.81
INCH_M = 0.0254
LBF_N = 4.4482216153
RADPS_PER_RPM = math.pi / 30
# At sea level and 20 °C
AIR_KGPM3 = 1.2
