"""Fixed solids on rigid ground."""
