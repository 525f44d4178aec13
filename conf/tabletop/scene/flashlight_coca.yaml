name: flashlight_coca
objects:
  - {kind: flashlight, x_m: 0.23, y_m: 0.51}
  - {kind: flashlight, x_m: -0.2, y_m: 0.6}
  - {kind: flashlight, x_m: 0.15, y_m: 0.57}
  - {kind: flashlight, x_m: -0.14, y_m: 0.64}
  - {kind: flashlight, x_m: 0.0, y_m: 0.48}
  - {kind: can, x_m: 0.05, y_m: 0.75}
  - {kind: can, x_m: -0.05, y_m: 0.75}
  - {kind: can, x_m: 0.12, y_m: 0.8}
  - {kind: can, x_m: -0.14, y_m: 0.78}
  - {kind: can, x_m: 0.2, y_m: 0.68}
  - {kind: can, x_m: -0.2, y_m: 0.68}
