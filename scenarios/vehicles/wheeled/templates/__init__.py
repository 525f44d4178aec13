"""A part for each of Chrono's templates. A module's table lists those that it has, by a file's `Template`."""
