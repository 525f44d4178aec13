# @package terrain
# From python -m collectors derive_soil soil=clay
k_c: 0.0
k_phi: 2900000.0
n: 0.923
elastic_pa_per_m: 7580000.0
friction_angle_deg: 7.27
shear_modulus_m: 0.00266
damping_pa_s_per_m: 56200.0
cohesion_pa: 19300.0
density_kgpm3: 1850.0
dragged_layer_m: 0.01
depth_m: 0.32
