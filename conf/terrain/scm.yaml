# @package _global_
defaults:
  - _self_
  - optional /soil/scm: ${soil}
  - optional scm: ${physics}

simulation:
  step_size_s: 0.002

terrain:
  _target_: terrain.Scm
  # The soil; soil=NAME sets these. A plate of width b that has sunk by z bears (k_c / b + k_phi) z^n, in SI units.
  k_phi: 2.0e+6
  k_c: 0.0
  n: 1.1
  cohesion_pa: 0.0
  friction_angle_deg: 30.0
  shear_modulus_m: 0.01
  elastic_pa_per_m: 2.0e+8
  hysteresis: 0.0  # the share of its pressure that the soil loses as it springs back
  damping_pa_s_per_m: 3.0e+4
  density_kgpm3: 1700.0
  dragged_layer_m: 0.01  # what a sliding tread takes along, so that a spinning wheel digs
  dragged_sinkage_share: 0.0  # that layer thickens by this share of the sinkage
  # The bed; under=NAME lays it over other ground than a plane
  depth_m: 0.5
  spacing_m: 0.05
  pressure: radial  # on a wheel; Chrono's is upright
  rigid_tires: false
  soils: null  # for classes of terrain.under.friction_path, as in {1:sand,2:clay}
  rut_map: false  # save each episode's ruts
