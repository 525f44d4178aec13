# A key applies where the scene has it, unless you set it yourself.
# Its range is written for the value `around`, and follows another that an option has chosen.
terrain.friction: {uniform: [0.35, 1.1], around: 0.9}
terrain.roughness: {uniform: [0.0, 3.0], around: 1.0}
terrain.cohesion_pa: {log_uniform: [3000.0, 20000.0], around: 5000.0}
terrain.density_kgpm3: {uniform: [1500.0, 2000.0], around: 1700.0}
terrain.young_modulus_pa: {log_uniform: [500000.0, 1000000.0], around: 1000000.0}
scene.payload_kg: {uniform: [0.0, 300.0], around: 0.0}
scene.payload_x_m: {uniform: [-0.7, 0.5]}
scene.payload_y_m: {normal: {mean: 0.0, std: 0.15, low: -0.4, high: 0.4}}
scene.payload_z_m: {uniform: [-0.1, 0.5]}
scene.tire_stiffness_scale: {log_uniform: [0.5, 1.8], around: 1.0}
on_soil:  # a named soil's limiting_friction is as little as 1.2 times its friction
  terrain.friction: {uniform: [0.35, 0.95], around: 0.8}
  terrain.under.roughness: {uniform: [0.0, 3.0], around: 1.0}
  terrain.k_phi: {log_uniform: [600000.0, 8000000.0], around: 2000000.0}
  terrain.friction_angle_deg: {uniform: [20.0, 40.0], around: 30.0}
