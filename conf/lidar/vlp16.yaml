# Velodyne's VLP-16, with the pattern and the noise that Chrono gives it
elevations_deg: [-15.0, 15.0]
beams: 16
columns: 900
rate_hz: 10.0
range_m: 100.0
noise_m: 0.01
dropout_share: 0.01
