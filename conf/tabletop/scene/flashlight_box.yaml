name: flashlight_box
objects:
  - {kind: flashlight, x_m: 0.1, y_m: 0.655}
  - {kind: flashlight, x_m: -0.1, y_m: 0.655}
  - {kind: flashlight, x_m: 0.15, y_m: 0.5}
  - {kind: flashlight, x_m: -0.13, y_m: 0.55}
  - {kind: box, x_m: 0.05, y_m: 0.8}
  - {kind: box, x_m: -0.05, y_m: 0.8}
  - {kind: box, x_m: 0.12, y_m: 0.85}
  - {kind: box, x_m: -0.14, y_m: 0.83}
