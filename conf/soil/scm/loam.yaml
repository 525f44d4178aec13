# @package terrain
# From python -m collectors derive_soil soil=loam
k_c: 0.0
k_phi: 1100000.0
n: 0.625
hysteresis: 0.514
friction_angle_deg: 25.7
shear_modulus_m: 0.00531
damping_pa_s_per_m: 13300.0
elastic_pa_per_m: 5480000.0
cohesion_pa: 9800.0
density_kgpm3: 1500.0
dragged_layer_m: 0.01
depth_m: 0.32
