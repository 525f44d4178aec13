"""Deformable soil: an elasto-plastic continuum, solved with SPH. Importing this loads the settings only."""

from terrain.crm.settings import Crm

__all__ = ["Crm"]
