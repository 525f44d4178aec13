# @package _global_
# The cube of the ContactNets tosses, with the values that benchmarks/identify_cube.py finds for it
defaults:
  - override /driver: toss

scene:
  name: cube_toss
  objects:
    - {kind: cube, x_m: 0.0, y_m: 0.9}
  variation:
    friction: 0.186
    friction_spread: 0.0
    mass_spread: 0.0
    restitution: 0.3
    stiffness_npm: 3.0e+4
