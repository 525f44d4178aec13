# @package terrain
# From python -m collectors derive_soil soil=sand
k_c: 0.0
k_phi: 930000.0
n: 0.629
hysteresis: 0.876
friction_angle_deg: 27.1
shear_modulus_m: 0.00525
damping_pa_s_per_m: 15000.0
elastic_pa_per_m: 4790000.0
cohesion_pa: 999.0
density_kgpm3: 1650.0
dragged_layer_m: 0.01
depth_m: 0.32
