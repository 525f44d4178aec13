"""Where a vehicle's episode begins."""

from typing import Annotated

from pydantic import BaseModel, Field

from collect_base.fields import CHECKED, Number


class Start(BaseModel):
    """The values of the columns of these names at time 0. The vehicle is already rolling straight ahead."""

    model_config = CHECKED
    x_m: Annotated[Number, Field(ge=-1e6, le=1e6)] = 0.0
    y_m: Annotated[Number, Field(ge=-1e6, le=1e6)] = 0.0
    yaw_rad: Annotated[Number, Field(ge=-100, le=100)] = 0.0
    speed_mps: Annotated[Number, Field(ge=0)] = 0.0
