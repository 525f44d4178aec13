# @package terrain
# From python -m collectors derive_soil soil=sand
k_c: 0.0
k_phi: 898000.0
n: 0.595
hysteresis: 0.94
friction_angle_deg: 37.9
shear_modulus_m: 0.02
damping_pa_s_per_m: 9700.0
dragged_sinkage_share: 0.899
elastic_pa_per_m: 5800000.0
cohesion_pa: 528.0
dragged_layer_m: 0.003
density_kgpm3: 1650.0
depth_m: 0.32
