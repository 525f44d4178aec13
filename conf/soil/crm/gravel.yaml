# @package terrain
density_kgpm3: 1900.0
young_modulus_pa: 1.0e+6
cohesion_pa: 500.0
friction: 1.0
limiting_friction: 1.2
grain_diameter_m: 0.02
