"""The manoeuvre families and speed bands of the published HMMWV sets."""

from typing import Any, Literal

from drivers.templates import Family, ranges

type Band = Literal["low", "medium", "fast", "mixed", "crm_mixed"]

BANDS: dict[Band, dict[str, Any]] = {
    "low": ranges(throttle_peak=(0.14, 0.30), steering_amplitude=(0.20, 0.90), duration_s=(42.0, 70.0)),
    "medium": ranges(throttle_peak=(0.24, 0.48), steering_amplitude=(0.12, 0.75), duration_s=(38.0, 66.0)),
    "fast": ranges(throttle_peak=(0.38, 0.70), steering_amplitude=(0.05, 0.42), duration_s=(34.0, 58.0)),
    "mixed": ranges(throttle_peak=(0.10, 0.62), steering_amplitude=(0.05, 0.82), duration_s=(36.0, 68.0)),
    "crm_mixed": ranges(throttle_peak=(0.10, 0.62), steering_amplitude=(0.05, 0.82), duration_s=(12.0, 18.0)),
}

_HELD_THROTTLE = ranges(throttle_delay_s=(0.2, 0.9), throttle_rise_s=(0.4, 1.8))
_WAVE = _HELD_THROTTLE | ranges(steer_start_offset_s=(0.5, 1.5), end_margin_s=(0.5, 2.0))
_MULTI_STEER = {"reverse_pulse_probability": 0.45, "coast_probability": 0.25} | ranges(
    event_count=(7, 16),
    steer_start_offset_s=(0.5, 2.0),
    event_gap_s=(0.3, 2.8),
    steer_rise_s=(0.12, 0.8),
    steer_hold_s=(0.35, 3.2),
    steer_return_s=(0.12, 0.8),
    reverse_pulse_ratio=(0.6, 1.2),
    reverse_cross_s=(0.2, 0.8),
    reverse_hold_s=(0.3, 1.8),
    throttle_delay_s=(0.2, 1.0),
    throttle_rise_s=(0.4, 1.8),
    throttle_hold_s=(2.0, 8.0),
    coast_s=(0.8, 3.0),
    brake_pulse_count=(0, 4),
    brake_peak=(0.10, 0.60),
    brake_rise_s=(0.15, 0.8),
    brake_hold_s=(0.3, 1.5),
    brake_release_s=(0.2, 1.0),
)
_SUSTAINED_TURN = _HELD_THROTTLE | ranges(
    steer_start_offset_s=(0.6, 2.5), steer_rise_s=(0.2, 1.2), steer_hold_s=(10.0, 34.0), steer_return_s=(0.4, 1.6)
)
_DOUBLET_STEER = _HELD_THROTTLE | ranges(
    second_pulse_ratio=(0.7, 1.35),
    steer_start_offset_s=(0.7, 2.2),
    pulse_width_s=(0.4, 1.8),
    pulse_gap_s=(0.1, 0.9),
    steer_return_s=(0.2, 0.6),
)
_STEER_BRAKE = _HELD_THROTTLE | ranges(
    steer_start_offset_s=(0.7, 2.2),
    steer_rise_s=(0.2, 0.6),
    steer_hold_s=(1.0, 5.0),
    steer_return_s=(0.2, 0.7),
    brake_peak=(0.12, 0.65),
    brake_start_offset_s=(0.2, 0.8),
    brake_rise_s=(0.2, 0.7),
    brake_hold_s=(0.6, 1.8),
    brake_release_s=(0.2, 0.8),
)
# In no published set, so it keeps its own duration and throttle in every band.
_LAUNCH_BRAKE = ranges(
    duration_s=(10.0, 14.0),
    throttle_peak=(0.18, 0.65),
    throttle_delay_s=(0.2, 0.9),
    throttle_rise_s=(0.8, 2.0),
    throttle_hold_s=(1.5, 4.0),
    throttle_release_s=(0.3, 1.2),
    brake_peak=(0.25, 0.7),
    brake_delay_s=(0.2, 0.8),
    brake_rise_s=(0.2, 0.8),
    brake_hold_s=(0.5, 1.8),
    brake_release_s=(0.3, 1.0),
)
_FAMILIES = {
    "multi_steer": ("multi_steer", _MULTI_STEER),
    "sustained_turn": ("step_steer", _SUSTAINED_TURN),
    "sine_steer": ("sine_steer", _WAVE | ranges(frequency_hz=(0.08, 0.9))),
    "chirp_steer": ("chirp_steer", _WAVE | ranges(start_frequency_hz=(0.05, 0.25), end_frequency_hz=(0.45, 1.45))),
    "doublet_steer": ("doublet_steer", _DOUBLET_STEER),
    "steer_brake": ("steer_brake", _STEER_BRAKE),
    "launch_brake": ("launch_brake", _LAUNCH_BRAKE),
}
FAMILY_NAMES = tuple(_FAMILIES)

# In the order of drawing.
PUBLISHED_SHARES = {
    "multi_steer": 0.30,
    "sustained_turn": 0.20,
    "sine_steer": 0.15,
    "chirp_steer": 0.15,
    "doublet_steer": 0.10,
    "steer_brake": 0.10,
}


def family(name: str, band: Band, duration_s_range: tuple[float, float] | None = None) -> Family:
    template, settings = _FAMILIES[name]
    duration = ranges(duration_s=duration_s_range) if duration_s_range else {}
    return Family(name, template, BANDS[band] | settings | duration)
