# @package terrain
# From python -m collectors derive_soil soil=gravel
k_c: 0.0
k_phi: 2670000.0
n: 0.878
elastic_pa_per_m: 4170000.0
friction_angle_deg: 33.5
shear_modulus_m: 0.00545
damping_pa_s_per_m: 19200.0
cohesion_pa: 337.0
density_kgpm3: 1900.0
dragged_layer_m: 0.01
depth_m: 0.32
