# @package terrain
# From python -m collectors derive_soil soil=clay
k_c: 0.0
k_phi: 644000.0
n: 0.459
hysteresis: 0.57
friction_angle_deg: 9.39
shear_modulus_m: 0.00457
damping_pa_s_per_m: 6310.0
dragged_sinkage_share: 0.597
elastic_pa_per_m: 6730000.0
cohesion_pa: 19200.0
dragged_layer_m: 0.00208
density_kgpm3: 1850.0
depth_m: 0.32
