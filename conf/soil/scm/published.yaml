# @package terrain
# From python -m collectors derive_soil soil=published
k_c: 0.0
k_phi: 2030000.0
n: 0.716
hysteresis: 0.654
friction_angle_deg: 34.9
shear_modulus_m: 0.00378
damping_pa_s_per_m: 14800.0
elastic_pa_per_m: 6820000.0
cohesion_pa: 5000.0
dragged_layer_m: 0.00407
density_kgpm3: 1700.0
depth_m: 0.32
