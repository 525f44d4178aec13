# @package terrain
# From python -m collectors derive_soil soil=gravel
k_c: 0.0
k_phi: 2150000.0
n: 0.736
hysteresis: 0.675
friction_angle_deg: 41.1
shear_modulus_m: 0.00303
damping_pa_s_per_m: 14900.0
elastic_pa_per_m: 5770000.0
cohesion_pa: 477.0
density_kgpm3: 1900.0
dragged_layer_m: 0.01
depth_m: 0.32
