# A key applies where the scene has it, unless you set it yourself.
# Its range is written for the value `around`, and follows another that an option has chosen.
terrain.friction: {uniform: [0.7, 1.0], around: 0.9}
terrain.roughness: {uniform: [0.7, 1.3], around: 1.0}
terrain.cohesion_pa: {log_uniform: [4000.0, 6500.0], around: 5000.0}
terrain.density_kgpm3: {uniform: [1600.0, 1800.0], around: 1700.0}
scene.payload_kg: {uniform: [0.0, 120.0], around: 0.0}
scene.payload_x_m: {uniform: [-0.4, 0.2]}
scene.payload_y_m: {normal: {mean: 0.0, std: 0.1, low: -0.3, high: 0.3}}
scene.payload_z_m: {uniform: [0.0, 0.3]}
scene.tire_stiffness_scale: {log_uniform: [0.85, 1.15], around: 1.0}
on_soil:  # a named soil's limiting_friction is as little as 1.2 times its friction
  terrain.friction: {uniform: [0.7, 0.9], around: 0.8}
  terrain.under.roughness: {uniform: [0.7, 1.3], around: 1.0}
  terrain.k_phi: {log_uniform: [1400000.0, 2800000.0], around: 2000000.0}
  terrain.friction_angle_deg: {uniform: [27.0, 33.0], around: 30.0}
