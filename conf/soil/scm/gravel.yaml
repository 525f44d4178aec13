# @package terrain
# From python -m collectors derive_soil soil=gravel
k_c: 0.0
k_phi: 2990000.0
n: 0.765
hysteresis: 0.789
friction_angle_deg: 43.1
shear_modulus_m: 0.00578
damping_pa_s_per_m: 14000.0
dragged_sinkage_share: 1.14
elastic_pa_per_m: 8140000.0
cohesion_pa: 263.0
dragged_layer_m: 0.00229
density_kgpm3: 1900.0
depth_m: 0.32
