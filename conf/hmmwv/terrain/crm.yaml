# @package _global_
defaults:
  - _self_
  - optional crm: ${physics}
  - optional /soil/crm: ${soil}
  - override /driver: short

episodes: 2

terrain:
  _target_: terrain.Crm
  # The soil; soil=NAME sets these
  density_kgpm3: 1700.0
  young_modulus_pa: 1.0e+6
  poisson_ratio: 0.3
  cohesion_pa: 5000.0
  friction: 0.8  # the tangent of the friction angle, in slow shear
  limiting_friction: null  # in fast shear; unset, the same
  inertial_number: 0.04  # at which the friction is halfway between the two
  grain_diameter_m: 0.005
  yield_surface: drucker_prager  # as in Chrono; or mohr_coulomb, for a friction angle from triaxial tests
  dragged_layer_m: 0.01  # what a sliding tread takes along, so that a spinning wheel digs
  # The bed; under=NAME lays it over rigid ground
  length_m: 150.0
  width_m: 150.0
  depth_m: 0.28
  boundary_margin_m: 5.0  # an episode ends this far from an edge
  # The method; resolution=NAME sets these
  method: staggered
  spacing_m: 0.04
  artificial_viscosity: 1.0
  free_surface_threshold: 0.0  # a particle whose neighbours fill less of its kernel (3 if full) has no stress
  contact_onset: 0.05  # in spacings; a shorter one gives truer traction, and noisier loads
  active_length_m: 1.2  # of the box of moving soil around each wheel
  active_width_m: 0.7
  list_steps: 16  # neighbour lists are rebuilt this often, and whenever they might be incomplete
  tire_markers: round  # for method=chrono; or staircase, as published
  rut_map: false  # save each episode's ruts
