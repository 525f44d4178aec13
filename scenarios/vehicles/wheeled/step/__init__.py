"""The kernel that drives a wheeled vehicle. `stages` is its outline."""
