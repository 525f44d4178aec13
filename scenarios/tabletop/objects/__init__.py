"""What lies on the table: shapes, meshes and beams, and the draw that places them."""
