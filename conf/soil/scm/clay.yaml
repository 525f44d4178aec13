# @package terrain
# From python -m collectors derive_soil soil=clay
k_c: 0.0
k_phi: 672000.0
n: 0.486
hysteresis: 0.517
friction_angle_deg: 10.0
shear_modulus_m: 0.00506
damping_pa_s_per_m: 14100.0
elastic_pa_per_m: 5780000.0
cohesion_pa: 19800.0
density_kgpm3: 1850.0
dragged_layer_m: 0.01
depth_m: 0.32
