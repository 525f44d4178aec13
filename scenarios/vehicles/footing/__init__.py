"""What a vehicle stands on."""
