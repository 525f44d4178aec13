# @package terrain
# From python -m collectors derive_soil soil=gravel
k_c: 0.0
k_phi: 3060000.0
n: 0.735
hysteresis: 0.9
friction_angle_deg: 43.8
shear_modulus_m: 0.00616
damping_pa_s_per_m: 7510.0
dragged_sinkage_share: 1.34
elastic_pa_per_m: 9680000.0
cohesion_pa: 278.0
dragged_layer_m: 0.00171
density_kgpm3: 1900.0
depth_m: 0.32
