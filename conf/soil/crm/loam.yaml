# @package terrain
density_kgpm3: 1500.0
young_modulus_pa: 8.0e+5
cohesion_pa: 10000.0
friction: 0.5
limiting_friction: null
grain_diameter_m: 0.001
