# @package terrain
# From python -m collectors derive_soil soil=gravel
k_c: 0.0
k_phi: 2970000.0
n: 0.812
hysteresis: 0.698
friction_angle_deg: 36.6
shear_modulus_m: 0.00411
damping_pa_s_per_m: 15000.0
elastic_pa_per_m: 6290000.0
cohesion_pa: 499.0
density_kgpm3: 1900.0
dragged_layer_m: 0.01
depth_m: 0.32
