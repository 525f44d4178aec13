# @package terrain
# From python -m collectors derive_soil soil=sand
k_c: 0.0
k_phi: 1920000.0
n: 0.981
elastic_pa_per_m: 3610000.0
friction_angle_deg: 26.4
shear_modulus_m: 0.00425
damping_pa_s_per_m: 79300.0
cohesion_pa: 990.0
density_kgpm3: 1650.0
dragged_layer_m: 0.01
depth_m: 0.32
