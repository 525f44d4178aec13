# A key applies where the scene has it, unless you set it yourself.
# Its range is written for the value `around`, and follows another that an option has chosen.
terrain.friction: {uniform: [0.35, 1.1], around: 0.9}
terrain.roughness: {uniform: [0.0, 3.0], around: 1.0}
scene.payload_kg: {uniform: [0.0, 1500.0], around: 0.0}
scene.payload_x_m: {uniform: [-3.6, -0.6]}
scene.payload_y_m: {normal: {mean: 0.0, std: 0.3, low: -0.7, high: 0.7}}
scene.payload_z_m: {uniform: [0.2, 1.2]}
scene.rolling_resistance: {log_uniform: [0.0113, 0.0452], around: 0.0226}
scene.rolling_resistance_nspm: {log_uniform: [400.0, 1600.0], around: 800.0}
scene.turning_resistance_nms: {log_uniform: [14000.0, 55000.0], around: 27500.0}
on_soil:
  terrain.under.roughness: {uniform: [0.0, 3.0], around: 1.0}
  terrain.k_phi: {log_uniform: [600000.0, 8000000.0], around: 2000000.0}
  terrain.friction_angle_deg: {uniform: [20.0, 40.0], around: 30.0}
