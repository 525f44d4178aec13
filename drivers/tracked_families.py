"""The manoeuvre families of the published M113 set."""

from drivers.templates import Family, ranges

_USUAL = ranges(duration_s=(10.0, 14.0), throttle_delay_s=(0.2, 0.9), throttle_rise_s=(0.8, 2.0))
_BRAKE = ranges(brake_rise_s=(0.2, 0.8), brake_hold_s=(0.5, 1.8), brake_release_s=(0.3, 1.0))
_LAUNCH = _USUAL | _BRAKE | ranges(throttle_release_s=(0.3, 1.2), brake_delay_s=(0.2, 0.8))
_STEP = _USUAL | ranges(steer_start_offset_s=(0.7, 2.5), steer_rise_s=(0.2, 0.7), steer_return_s=(0.2, 0.7))
_WAVE = _USUAL | ranges(steer_start_offset_s=(0.5, 1.5), end_margin_s=(0.5, 1.5))
_MULTI = {"reverse_pulse_probability": 0.35} | ranges(
    event_count=(5, 12),
    steer_start_offset_s=(0.5, 2.0),
    event_gap_s=(0.4, 3.0),
    steer_rise_s=(0.15, 0.8),
    steer_hold_s=(0.4, 3.0),
    steer_return_s=(0.15, 0.8),
    reverse_pulse_ratio=(0.6, 1.2),
    reverse_cross_s=(0.2, 0.8),
    reverse_hold_s=(0.3, 1.8),
    throttle_peak=(0.15, 0.5),
    throttle_delay_s=(0.2, 1.0),
    throttle_rise_s=(0.5, 2.0),
    throttle_hold_s=(2.0, 7.0),
    coast_s=(0.8, 3.0),
    brake_peak=(0.1, 0.5),
    brake_rise_s=(0.15, 0.8),
    brake_hold_s=(0.3, 1.5),
    brake_release_s=(0.2, 1.0),
)

_LAUNCH_BRAKE = _LAUNCH | ranges(throttle_peak=(0.15, 0.6), brake_peak=(0.2, 0.6), throttle_hold_s=(1.5, 4.0))
_COAST_DOWN = _LAUNCH | ranges(
    duration_s=(12.0, 18.0), throttle_peak=(0.25, 0.6), brake_peak=(0.0, 0.0), throttle_hold_s=(1.0, 2.5)
)
_STEP_STEER = _STEP | ranges(throttle_peak=(0.15, 0.45), steering_amplitude=(0.05, 0.32), steer_hold_s=(0.4, 2.0))
_PIVOT = _STEP | ranges(
    duration_s=(8.0, 12.0), throttle_peak=(0.05, 0.2), steering_amplitude=(0.6, 1.0), steer_hold_s=(1.5, 3.5)
)
_DOUBLET = _USUAL | ranges(
    throttle_peak=(0.15, 0.4),
    steering_amplitude=(0.06, 0.28),
    second_pulse_ratio=(0.7, 1.2),
    steer_start_offset_s=(0.7, 2.2),
    pulse_width_s=(0.3, 1.0),
    pulse_gap_s=(0.15, 0.6),
    steer_return_s=(0.2, 0.6),
)
_SINE = _WAVE | ranges(throttle_peak=(0.15, 0.45), steering_amplitude=(0.05, 0.24), frequency_hz=(0.2, 1.0))
_CHIRP = _WAVE | ranges(
    throttle_peak=(0.15, 0.4),
    steering_amplitude=(0.05, 0.22),
    start_frequency_hz=(0.1, 0.4),
    end_frequency_hz=(0.8, 1.8),
)
_STEER_BRAKE = _USUAL | ranges(
    throttle_peak=(0.2, 0.55),
    steering_amplitude=(0.08, 0.25),
    steer_start_offset_s=(0.7, 2.2),
    steer_rise_s=(0.2, 0.6),
    steer_hold_s=(1.0, 2.5),
    steer_return_s=(0.2, 0.7),
    brake_peak=(0.15, 0.55),
    brake_start_offset_s=(0.2, 0.8),
    brake_rise_s=(0.2, 0.7),
    brake_hold_s=(0.6, 1.8),
    brake_release_s=(0.2, 0.8),
)
_MULTI_STEER = _MULTI | ranges(duration_s=(25.0, 45.0), steering_amplitude=(0.08, 0.8), brake_pulse_count=(0, 3))
_STOP_AND_GO = _MULTI | ranges(duration_s=(25.0, 40.0), steering_amplitude=(0.0, 0.0), brake_pulse_count=(1, 4))

# With their published episode counts, in the order of drawing.
PUBLISHED = [
    (Family("launch_brake", "launch_brake", _LAUNCH_BRAKE), 240),
    (Family("coast_down", "launch_brake", _COAST_DOWN), 160),
    (Family("step_steer", "step_steer", _STEP_STEER), 280),
    (Family("pivot_like_turn", "step_steer", _PIVOT), 160),
    (Family("doublet_steer", "doublet_steer", _DOUBLET), 240),
    (Family("sine_steer", "sine_steer", _SINE), 240),
    (Family("chirp_steer", "chirp_steer", _CHIRP), 200),
    (Family("steer_brake", "steer_brake", _STEER_BRAKE), 200),
    (Family("multi_steer", "multi_steer", _MULTI_STEER | {"coast_probability": 0.25}), 280),
    (Family("stop_and_go_straight", "multi_steer", _STOP_AND_GO | {"coast_probability": 0.6}), 160),
]
