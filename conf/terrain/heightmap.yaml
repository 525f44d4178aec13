_target_: terrain.Heightmap
path: ???  # an elevation model, a picture, a .npy file, or a folder of them
length_m: null  # along x, from the first column of pixels to the last; unset, the file's own
width_m: null  # along y; unset, cells keep their shape
height_min_m: null  # of black
height_max_m: null  # of white
friction: 0.9
keep_within_fraction: 0.9
roughness: 1.0  # a factor on all heights
# Also: height_scale_m, smoothing_m, window, bounds, friction_path, friction_classes
