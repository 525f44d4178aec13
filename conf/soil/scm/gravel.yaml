# @package terrain
# From python -m collectors derive_soil soil=gravel
k_c: 0.0
k_phi: 3120000.0
n: 0.888
elastic_pa_per_m: 4920000.0
cohesion_pa: 16900.0
friction_angle_deg: 25.1
shear_modulus_m: 0.00704
damping_pa_s_per_m: 6290.0
density_kgpm3: 1900.0
dragged_layer_m: 0.01
depth_m: 0.32
