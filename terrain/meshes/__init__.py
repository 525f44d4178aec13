"""Users' mesh files: for obstacles, bodies and the tabletop's objects."""
