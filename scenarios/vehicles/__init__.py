"""What the vehicle scenes share."""
