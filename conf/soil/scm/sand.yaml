# @package terrain
# From python -m collectors derive_soil soil=sand
k_c: 0.0
k_phi: 895000.0
n: 0.609
hysteresis: 0.943
friction_angle_deg: 37.7
shear_modulus_m: 0.017
damping_pa_s_per_m: 12400.0
dragged_sinkage_share: 0.909
elastic_pa_per_m: 5330000.0
cohesion_pa: 673.0
dragged_layer_m: 0.00118
density_kgpm3: 1650.0
depth_m: 0.32
