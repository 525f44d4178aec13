# @package terrain
# From python -m collectors derive_soil soil=loam
k_c: 0.0
k_phi: 1460000.0
n: 0.66
hysteresis: 0.696
friction_angle_deg: 26.0
shear_modulus_m: 0.00765
damping_pa_s_per_m: 6780.0
dragged_sinkage_share: 0.577
elastic_pa_per_m: 7040000.0
cohesion_pa: 9960.0
dragged_layer_m: 0.00225
density_kgpm3: 1500.0
depth_m: 0.32
