# @package terrain
# From python -m collectors derive_soil soil=published
k_c: 0.0
k_phi: 2030000.0
n: 0.715
hysteresis: 0.593
friction_angle_deg: 35.8
shear_modulus_m: 0.00374
damping_pa_s_per_m: 14900.0
elastic_pa_per_m: 6570000.0
cohesion_pa: 4980.0
density_kgpm3: 1700.0
dragged_layer_m: 0.01
depth_m: 0.32
