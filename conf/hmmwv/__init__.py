"""Options of collectors.hmmwv, which come before the shared ones."""
