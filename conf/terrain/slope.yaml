_target_: terrain.Slope
slope_deg: 10.0
uphill_deg: 0.0  # the way up, from +x towards +y
friction: 0.9
length_m: 2000.0
width_m: 2000.0
keep_within_fraction: 0.9
