# @package terrain
# From python -m collectors derive_soil soil=sand
k_c: 0.0
k_phi: 902000.0
n: 0.598
hysteresis: 0.944
friction_angle_deg: 37.2
shear_modulus_m: 0.0195
damping_pa_s_per_m: 12000.0
dragged_sinkage_share: 0.934
elastic_pa_per_m: 5920000.0
cohesion_pa: 836.0
dragged_layer_m: 0.00273
density_kgpm3: 1650.0
depth_m: 0.32
