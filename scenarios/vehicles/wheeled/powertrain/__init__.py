"""From the driveshaft to the wheels."""
