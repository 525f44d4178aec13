# @package terrain
# From python -m collectors derive_soil soil=published
k_c: 0.0
k_phi: 1880000.0
n: 0.664
hysteresis: 0.748
friction_angle_deg: 37.6
shear_modulus_m: 0.00371
damping_pa_s_per_m: 7970.0
dragged_sinkage_share: 0.916
elastic_pa_per_m: 7670000.0
cohesion_pa: 1330.0
dragged_layer_m: 0.00121
density_kgpm3: 1700.0
depth_m: 0.32
