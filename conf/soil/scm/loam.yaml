# @package terrain
# From python -m collectors derive_soil soil=loam
k_c: 0.0
k_phi: 1090000.0
n: 0.62
hysteresis: 0.545
friction_angle_deg: 21.5
shear_modulus_m: 0.00421
damping_pa_s_per_m: 12700.0
elastic_pa_per_m: 5560000.0
cohesion_pa: 9910.0
density_kgpm3: 1500.0
dragged_layer_m: 0.01
depth_m: 0.32
