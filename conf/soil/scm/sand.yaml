# @package terrain
# From python -m collectors derive_soil soil=sand
k_c: 0.0
k_phi: 1450000.0
n: 0.821
elastic_pa_per_m: 21200000.0
friction_angle_deg: 26.7
shear_modulus_m: 0.00411
damping_pa_s_per_m: 66400.0
cohesion_pa: 837.0
density_kgpm3: 1650.0
dragged_layer_m: 0.01
depth_m: 0.32
