# A key applies where the scene has it, unless you set it yourself.
scene.variation.friction: {uniform: [0.25, 0.4]}
scene.variation.mass_scale: {log_uniform: [0.8, 1.25]}
scene.beams.young_modulus_pa: {log_uniform: [9000.0, 15000.0]}
