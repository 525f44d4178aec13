"""Whatever drives: `scene.py` composes a vehicle, a footing, a backend and channels."""
