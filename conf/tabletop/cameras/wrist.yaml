defaults:
  - all
  - _self_

views:
  wrist:  # 1 cm behind the fingers, looking between them
    mount: palm
    position_m: [-0.01, 0.0, 0.027]
    look_at_m: [0.08, 0.0, 0.0]
    field_of_view_deg: 100.0
