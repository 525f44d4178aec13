"""Options of collectors.m113, which come before the shared ones."""
