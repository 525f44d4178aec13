# The default on soil, where a second costs a hundred times more.
defaults:
  - maneuvers
  - _self_

bands: [crm_mixed]
warmup_s: 0.2
duration_s_range: [5.0, 7.0]  # null gives the published 12 to 18 s
