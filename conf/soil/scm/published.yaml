# @package terrain
# From python -m collectors derive_soil soil=published
k_c: 0.0
k_phi: 3750000.0
n: 0.879
elastic_pa_per_m: 4430000.0
friction_angle_deg: 29.6
shear_modulus_m: 0.00495
damping_pa_s_per_m: 32200.0
cohesion_pa: 4300.0
density_kgpm3: 1700.0
dragged_layer_m: 0.01
depth_m: 0.32
