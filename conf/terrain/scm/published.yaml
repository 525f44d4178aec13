# @package terrain
# As in Chrono, a wheel meets no resistance but a torque, and does not dig.
pressure: upright
dragged_layer_m: 0.0
dragged_sinkage_share: 0.0
