defaults:
  - all
  - _self_

views:
  wrist:  # 1 cm inside the hand, where no object can get, looking between the fingers
    mount: tip
    position_m: [-0.06, 0.0, 0.027]
    look_at_m: [0.03, 0.0, 0.0]
    field_of_view_deg: 100.0
