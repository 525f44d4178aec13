defaults:
  - all
  - _self_

views:
  wrist:  # in the palm, where no object can get, looking between the fingers
    mount: tip
    position_m: [-0.049, 0.0, 0.032]
    look_at_m: [0.03, 0.0, 0.0]
    field_of_view_deg: 100.0
