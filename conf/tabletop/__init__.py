"""Options of collectors.tabletop, which come before the shared ones."""
