name: waterbottle_coca
objects:
  - {kind: bottle, x_m: 0.05, y_m: 0.85}
  - {kind: bottle, x_m: -0.05, y_m: 0.85}
  - {kind: bottle, x_m: 0.15, y_m: 0.85}
  - {kind: bottle, x_m: -0.15, y_m: 0.85}
  - {kind: bottle, x_m: 0.25, y_m: 0.85}
  - {kind: bottle, x_m: -0.25, y_m: 0.85}
  - {kind: bottle, x_m: 0.35, y_m: 0.85}
  - {kind: bottle, x_m: -0.35, y_m: 0.85}
  - {kind: can, x_m: 0.0, y_m: 0.75}
  - {kind: can, x_m: 0.1, y_m: 0.75}
  - {kind: can, x_m: -0.1, y_m: 0.75}
  - {kind: can, x_m: 0.2, y_m: 0.75}
  - {kind: can, x_m: -0.2, y_m: 0.74}
