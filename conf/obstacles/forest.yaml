trees:
  per_hectare: 150.0
  diameter_m_range: [0.15, 0.6]
  height_m_range: [6.0, 12.0]
logs:
  per_hectare: 40.0
  diameter_m_range: [0.15, 0.4]
  length_m_range: [2.0, 6.0]
rocks:
  per_hectare: 60.0
  size_m_range: [0.2, 0.8]
friction: 0.9
clear_m: 5.0  # around a start and a goal
seed: 0
