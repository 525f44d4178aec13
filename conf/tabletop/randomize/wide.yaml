# A key applies where the scene has it, unless you set it yourself.
scene.variation.friction: {uniform: [0.1, 0.55]}
scene.variation.mass_scale: {log_uniform: [0.5, 2.0]}
scene.beams.young_modulus_pa: {log_uniform: [9000.0, 100000.0]}
