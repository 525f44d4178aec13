# A key applies where the scene has it, unless you set it yourself.
scene.stiffness_scale: {log_uniform: [0.6, 1.8]}
scene.damping_scale: {log_uniform: [0.6, 1.5]}
