"""From the throttle to the wheels: engine, converter, gearbox and driveline."""
