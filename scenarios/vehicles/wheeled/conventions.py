"""Where `collectors.hmmwv` follows the published collector, and `collectors.wheeled` must serve any vehicle."""

from dataclasses import dataclass, field

from collect_base.types import Json
from scenarios.health.audit import Propulsion
from scenarios.vehicles.body import Body
from scenarios.vehicles.wheeled.columns import SPINS
from scenarios.vehicles.wheeled.files.hmmwv_overlay import BODY, PROPULSION
from scenarios.vehicles.wheeled.files.performance import SPIN_INERTIA_M2


@dataclass(frozen=True, eq=False)
class Conventions:
    # Springs and shocks are explicit, and the tests show stability up to here.
    largest_step_s: float
    # Whether the payload's place and the drop height are in the chassis reference frame. That differs between vehicles,
    # so otherwise they count from the chassis's centre of mass, and from the lowest tire.
    in_reference_frame: bool
    # Whether the drivers' keys follow from the vehicle, and a run begins with its figures
    adapts: bool
    # Unset, it follows from the top speed.
    fastest_start_mps: float | None
    audit_bounds: tuple[Body | None, Propulsion] = field(repr=False)
    published_keys: Json = field(repr=False)


FOR_ANY_VEHICLE = Conventions(
    largest_step_s=0.002,
    in_reference_frame=False,
    adapts=True,
    fastest_start_mps=None,
    # Only the running world knows the body's shape. The power, a g at 100 m/s, is for a vehicle whose files are lost,
    # and for Chrono's powertrains, which know no bounds.
    audit_bounds=(None, Propulsion(1000.0, SPINS, SPIN_INERTIA_M2)),
    published_keys={},
)
OF_THE_PUBLISHED_SETS = Conventions(
    largest_step_s=0.005,
    in_reference_frame=True,
    adapts=False,
    fastest_start_mps=20.0,
    audit_bounds=(BODY, PROPULSION),
    published_keys={
        "model": "HMMWV_Full",
        "contact_method": "SMC",
        "chassis_fixed": False,
        "engine_model": "SHAFTS",
        "transmission_model": "AUTOMATIC_SHAFTS",
        "drive_type": "AWD",
        "steering_type": "PITMAN_ARM",
    },
)
