"""How a vehicle's body and wheels are pressed by rigid ground and its obstacles."""
