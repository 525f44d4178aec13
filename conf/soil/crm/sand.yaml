# @package terrain
density_kgpm3: 1650.0
young_modulus_pa: 1.0e+6
cohesion_pa: 1000.0
friction: 0.7
limiting_friction: 0.9
grain_diameter_m: 0.001
