# @package terrain
# From python -m collectors derive_soil soil=clay
k_c: 0.0
k_phi: 827000.0
n: 0.528
hysteresis: 0.53
friction_angle_deg: 6.55
shear_modulus_m: 0.00299
damping_pa_s_per_m: 13700.0
elastic_pa_per_m: 6440000.0
cohesion_pa: 19700.0
density_kgpm3: 1850.0
dragged_layer_m: 0.01
depth_m: 0.32
