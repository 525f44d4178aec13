# A key applies where the scene has it, unless you set it yourself.
scene.stiffness_scale: {log_uniform: [0.85, 1.15]}
scene.damping_scale: {log_uniform: [0.85, 1.15]}
