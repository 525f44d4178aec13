# A key applies where the scene has it, unless you set it yourself.
# Its range is written for the value `around`, and follows another that an option has chosen.
scene.variation.friction: {uniform: [0.25, 0.4], around: 0.3}
scene.variation.mass_scale: {log_uniform: [0.8, 1.25], around: 1.0}
scene.beams.young_modulus_pa: {log_uniform: [9000.0, 15000.0], around: 10000.0}
