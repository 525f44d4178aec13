# @package terrain
# From python -m collectors derive_soil soil=sand
k_c: 0.0
k_phi: 1060000.0
n: 0.677
hysteresis: 0.941
friction_angle_deg: 36.7
shear_modulus_m: 0.018
damping_pa_s_per_m: 14600.0
elastic_pa_per_m: 4810000.0
cohesion_pa: 937.0
dragged_layer_m: 0.00591
density_kgpm3: 1650.0
depth_m: 0.32
