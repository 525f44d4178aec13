# @package terrain
# From python -m collectors derive_soil soil=clay
k_c: 0.0
k_phi: 641000.0
n: 0.443
hysteresis: 0.631
friction_angle_deg: 9.76
shear_modulus_m: 0.00337
damping_pa_s_per_m: 2960.0
dragged_sinkage_share: 0.749
elastic_pa_per_m: 7280000.0
cohesion_pa: 19500.0
dragged_layer_m: 0.00152
density_kgpm3: 1850.0
depth_m: 0.32
