defaults:
  - /hmmwv/driver/ou@_here_
  - _self_

suit_vehicle: true  # hold the commands to what this vehicle can take at the speed that they give it
