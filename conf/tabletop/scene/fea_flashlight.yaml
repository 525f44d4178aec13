# @package _global_
episodes: 2
scene:
  name: fea_flashlight
  objects:
    - {kind: flashlight, x_m: 0.3, y_m: 0.65}
    - {kind: flashlight, x_m: -0.3, y_m: 0.65}
  beams:
    cells: [2, 1, 1]  # along, across and up; a finer mesh is softer, and needs a higher modulus
    young_modulus_pa: 1.0e+4
    density_kgpm3: 500.0
    friction: 0.5
    spread: 0.05
