# @package terrain
# From python -m collectors derive_soil soil=loam
k_c: 0.0
k_phi: 1070000.0
n: 0.624
hysteresis: 0.595
friction_angle_deg: 25.1
shear_modulus_m: 0.0049
damping_pa_s_per_m: 9180.0
elastic_pa_per_m: 5330000.0
cohesion_pa: 9790.0
dragged_layer_m: 0.00328
density_kgpm3: 1500.0
depth_m: 0.32
