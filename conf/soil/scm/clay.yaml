# @package terrain
# From python -m collectors derive_soil soil=clay
k_c: 0.0
k_phi: 1800000.0
n: 0.793
elastic_pa_per_m: 7640000.0
friction_angle_deg: 7.35
shear_modulus_m: 0.00276
damping_pa_s_per_m: 50200.0
cohesion_pa: 20000.0
density_kgpm3: 1850.0
dragged_layer_m: 0.01
depth_m: 0.32
