"""Planning and running a collection."""
