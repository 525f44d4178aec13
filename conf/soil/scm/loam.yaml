# @package terrain
# From python -m collectors derive_soil soil=loam
k_c: 0.0
k_phi: 1490000.0
n: 0.682
hysteresis: 0.625
friction_angle_deg: 25.5
shear_modulus_m: 0.00617
damping_pa_s_per_m: 11100.0
dragged_sinkage_share: 0.51
elastic_pa_per_m: 6430000.0
cohesion_pa: 10000.0
dragged_layer_m: 0.00241
density_kgpm3: 1500.0
depth_m: 0.32
