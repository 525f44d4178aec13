# @package terrain
density_kgpm3: 1850.0
young_modulus_pa: 1.0e+6
cohesion_pa: 20000.0
friction: 0.15
limiting_friction: null
grain_diameter_m: 0.0001
