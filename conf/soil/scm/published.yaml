# @package terrain
# From python -m collectors derive_soil soil=published
k_c: 0.0
k_phi: 2350000.0
n: 0.738
hysteresis: 0.676
friction_angle_deg: 35.3
shear_modulus_m: 0.00458
damping_pa_s_per_m: 13000.0
dragged_sinkage_share: 0.806
elastic_pa_per_m: 7480000.0
cohesion_pa: 5000.0
dragged_layer_m: 0.00117
density_kgpm3: 1700.0
depth_m: 0.32
