# @package terrain
# From python -m collectors derive_soil soil=gravel
k_c: 0.0
k_phi: 2980000.0
n: 0.755
hysteresis: 0.801
friction_angle_deg: 43.1
shear_modulus_m: 0.00316
damping_pa_s_per_m: 14700.0
dragged_sinkage_share: 1.24
elastic_pa_per_m: 8720000.0
cohesion_pa: 271.0
dragged_layer_m: 0.0019
density_kgpm3: 1900.0
depth_m: 0.32
