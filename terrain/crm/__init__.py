"""Deformable soil: an elasto-plastic continuum, solved with SPH. Importing this loads the settings only."""

from terrain.crm.settings import Crm

RUT_MAP = "rut_map.npz"

__all__ = ["RUT_MAP", "Crm"]
