defaults:
  - all
  - _self_

views:
  wrist:  # ahead of the hand, looking back and down between the fingers
    mount: tip
    position_m: [-0.05, 0.0, 0.11]
    look_at_m: [0.01, 0.0, 0.0]
    field_of_view_deg: 80.0
