"""Config of any wheeled vehicle. It also has the options of `hmmwv` that it does not replace."""
