# A key applies where the scene has it, unless you set it yourself.
# Its range is written for the value `around`, and follows another that an option has chosen.
terrain.friction: {uniform: [0.7, 1.0], around: 0.9}
terrain.roughness: {uniform: [0.7, 1.3], around: 1.0}
scene.payload_kg: {uniform: [0.0, 500.0], around: 0.0}
scene.payload_x_m: {uniform: [-2.8, -1.4]}
scene.payload_z_m: {uniform: [0.3, 0.7]}
scene.rolling_resistance: {log_uniform: [0.018, 0.028], around: 0.0226}
scene.rolling_resistance_nspm: {log_uniform: [650.0, 1000.0], around: 800.0}
scene.turning_resistance_nms: {log_uniform: [23000.0, 33000.0], around: 27500.0}
on_soil:
  terrain.under.roughness: {uniform: [0.7, 1.3], around: 1.0}
  terrain.k_phi: {log_uniform: [1400000.0, 2800000.0], around: 2000000.0}
  terrain.friction_angle_deg: {uniform: [27.0, 33.0], around: 30.0}
