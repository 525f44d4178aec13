# @package terrain
# From python -m collectors derive_soil soil=gravel
k_c: 0.0
k_phi: 2180000.0
n: 0.746
hysteresis: 0.718
friction_angle_deg: 41.9
shear_modulus_m: 0.0038
damping_pa_s_per_m: 15000.0
elastic_pa_per_m: 6030000.0
cohesion_pa: 500.0
dragged_layer_m: 0.00448
density_kgpm3: 1900.0
depth_m: 0.32
