name: clutter
objects: []  # any that are in every episode
clutter:
  count_range: [4, 8]
  kinds: [block, box, can, bottle, flashlight, sphere]
  scale_range: [0.6, 1.0]  # of each side
  x_m_range: [-0.28, 0.28]
  y_m_range: [0.55, 0.85]
  gap_m: 0.015  # the least between two
  folder: null  # of your own meshes, each of which is as likely as a kind
  folder_scale: 1.0  # 0.001 for files in millimetres
  meshes: []  # or list them, each with file, and with name, mass_kg, scale, up or friction
  mesh_density_kgpm3: 500.0
