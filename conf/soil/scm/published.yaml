# @package terrain
# From python -m collectors derive_soil soil=published
k_c: 0.0
k_phi: 2660000.0
n: 0.811
elastic_pa_per_m: 4350000.0
friction_angle_deg: 29.6
shear_modulus_m: 0.00445
damping_pa_s_per_m: 49100.0
cohesion_pa: 5000.0
density_kgpm3: 1700.0
dragged_layer_m: 0.01
depth_m: 0.32
