# @package terrain
# From python -m collectors derive_soil soil=published
k_c: 0.0
k_phi: 1780000.0
n: 0.681
hysteresis: 0.598
friction_angle_deg: 32.0
shear_modulus_m: 0.00428
damping_pa_s_per_m: 15000.0
elastic_pa_per_m: 6560000.0
cohesion_pa: 5000.0
density_kgpm3: 1700.0
dragged_layer_m: 0.01
depth_m: 0.32
