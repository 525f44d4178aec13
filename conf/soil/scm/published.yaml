# @package terrain
# From python -m collectors derive_soil soil=published
k_c: 0.0
k_phi: 3690000.0
n: 0.811
hysteresis: 0.786
friction_angle_deg: 36.4
shear_modulus_m: 0.00465
damping_pa_s_per_m: 11200.0
dragged_sinkage_share: 0.759
elastic_pa_per_m: 8950000.0
cohesion_pa: 4010.0
dragged_layer_m: 0.00193
density_kgpm3: 1700.0
depth_m: 0.32
