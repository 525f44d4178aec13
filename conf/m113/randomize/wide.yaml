# A key applies where the scene has it, unless you set it yourself.
terrain.friction: {uniform: [0.35, 1.1]}
terrain.roughness: {uniform: [0.0, 3.0]}
scene.payload_kg: {uniform: [0.0, 1500.0]}
scene.payload_x_m: {uniform: [-3.6, -0.6]}
scene.payload_y_m: {normal: {mean: 0.0, std: 0.3, low: -0.7, high: 0.7}}
scene.payload_z_m: {uniform: [0.2, 1.2]}
scene.rolling_resistance_nspm: {log_uniform: [400.0, 1600.0]}
scene.turning_resistance_nms: {log_uniform: [14000.0, 55000.0]}
