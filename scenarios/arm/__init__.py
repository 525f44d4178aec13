"""The four-joint arm on a parked M113."""

from scenarios.arm.scene import Arm

__all__ = ["Arm"]
