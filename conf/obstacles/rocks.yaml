rocks:
  per_hectare: 400.0
  size_m_range: [0.2, 1.0]  # their length; they stand out by 0.3 to 0.6 of it
friction: 0.9
clear_m: 5.0  # around a start and a goal
seed: 0
