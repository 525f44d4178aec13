# @package terrain
# From python -m collectors derive_soil soil=loam
k_c: 0.0
k_phi: 3000000.0
n: 0.985
elastic_pa_per_m: 4120000.0
friction_angle_deg: 20.5
shear_modulus_m: 0.00488
damping_pa_s_per_m: 45900.0
cohesion_pa: 9980.0
density_kgpm3: 1500.0
dragged_layer_m: 0.01
depth_m: 0.32
