# @package _global_
defaults:
  - /hmmwv/terrain/crm@_global_
  - _self_

scene:
  _target_: scenarios.wheeled.WheeledOnSoil
