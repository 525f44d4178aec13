# @package terrain
# From python -m collectors derive_soil soil=clay
k_c: 0.0
k_phi: 755000.0
n: 0.513
hysteresis: 0.586
friction_angle_deg: 9.09
shear_modulus_m: 0.0035
damping_pa_s_per_m: 8680.0
elastic_pa_per_m: 6090000.0
cohesion_pa: 20000.0
dragged_layer_m: 0.00264
density_kgpm3: 1850.0
depth_m: 0.32
