"""Friction brakes that hold, where a torque that flips with the speed's sign would chatter."""

from collect_base.jit import inline
from collect_base.types import Floats
from collect_base.vectors import clamp

_TOLERANCE_NM = 1e-3
_MOST_SWEEPS = 60


@inline
def solve_brakes(
    mobility: Floats, speeds_radps: Floats, limits_nm: Floats, torques_nm: Floats, gains_radps: Floats
) -> None:
    """Projected Gauss-Seidel: each brake gives the torque that stops its shaft within the step, or all that it has.

    `mobility` is the speed that each shaft gains in the step for a unit torque on each. `torques_nm` is the first
    guess, and `gains_radps` the gain under it and all other torques. Both are updated.
    """
    for _ in range(_MOST_SWEEPS):
        largest_change_nm = 0.0
        for shaft in range(len(torques_nm)):
            stopping_nm = -(speeds_radps[shaft] + gains_radps[shaft]) / mobility[shaft, shaft]
            torque_nm = clamp(torques_nm[shaft] + stopping_nm, limits_nm[shaft])
            change_nm, torques_nm[shaft] = torque_nm - torques_nm[shaft], torque_nm
            for other in range(len(torques_nm)):
                gains_radps[other] += mobility[other, shaft] * change_nm
            largest_change_nm = max(largest_change_nm, abs(change_nm))
        if largest_change_nm < _TOLERANCE_NM:
            break
