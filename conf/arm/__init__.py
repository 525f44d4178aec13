"""Options of collectors.arm, which come before the shared ones."""
