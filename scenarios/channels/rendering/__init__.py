"""Pictures of meshes in given poses. Nothing here knows of Chrono, or of any scene."""
