# @package terrain
# From python -m collectors derive_soil soil=sand
k_c: 0.0
k_phi: 897000.0
n: 0.616
hysteresis: 0.869
friction_angle_deg: 32.1
shear_modulus_m: 0.00658
damping_pa_s_per_m: 14600.0
elastic_pa_per_m: 4860000.0
cohesion_pa: 831.0
density_kgpm3: 1650.0
dragged_layer_m: 0.01
depth_m: 0.32
