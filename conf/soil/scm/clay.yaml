# @package terrain
# From python -m collectors derive_soil soil=clay
k_c: 0.0
k_phi: 638000.0
n: 0.441
hysteresis: 0.635
friction_angle_deg: 10.7
shear_modulus_m: 0.00216
damping_pa_s_per_m: 2510.0
dragged_sinkage_share: 0.674
elastic_pa_per_m: 7320000.0
cohesion_pa: 18100.0
dragged_layer_m: 0.00222
density_kgpm3: 1850.0
depth_m: 0.32
