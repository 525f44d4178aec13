# @package terrain
density_kgpm3: 1700.0
young_modulus_pa: 1.0e+6
cohesion_pa: 5000.0
friction: 0.8
limiting_friction: null
grain_diameter_m: 0.005
