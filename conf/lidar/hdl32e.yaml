# Velodyne's HDL-32E, with the pattern and the noise that Chrono gives it
elevations_deg: [-30.67, 10.67]
beams: 32
columns: 1080
rate_hz: 10.0
range_m: 100.0
noise_m: 0.0067
dropout_share: 0.01
