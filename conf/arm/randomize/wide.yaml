# A key applies where the scene has it, unless you set it yourself.
# Its range is written for the value `around`, and follows another that an option has chosen.
scene.stiffness_scale: {log_uniform: [0.6, 1.8], around: 1.0}
scene.damping_scale: {log_uniform: [0.6, 1.5], around: 1.0}
