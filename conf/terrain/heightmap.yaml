_target_: terrain.Heightmap
path: ???  # an image, a .npy file, or a folder of them
length_m: ???  # along x, from the first column of pixels to the last
width_m: null  # along y; unset, cells are square
height_min_m: null  # of black
height_max_m: null  # of white
friction: 0.9
keep_within_fraction: 0.9
roughness: 1.0  # a factor on all heights
