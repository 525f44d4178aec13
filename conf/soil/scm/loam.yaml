# @package terrain
# From python -m collectors derive_soil soil=loam
k_c: 0.0
k_phi: 1520000.0
n: 0.686
hysteresis: 0.643
friction_angle_deg: 29.4
shear_modulus_m: 0.00716
damping_pa_s_per_m: 5460.0
dragged_sinkage_share: 0.531
elastic_pa_per_m: 6380000.0
cohesion_pa: 5450.0
dragged_layer_m: 0.00235
density_kgpm3: 1500.0
depth_m: 0.32
