# @package terrain
# From python -m collectors derive_soil soil=loam
k_c: 0.0
k_phi: 2040000.0
n: 0.867
elastic_pa_per_m: 4690000.0
friction_angle_deg: 20.6
shear_modulus_m: 0.00457
damping_pa_s_per_m: 39400.0
cohesion_pa: 9990.0
density_kgpm3: 1500.0
dragged_layer_m: 0.01
depth_m: 0.32
