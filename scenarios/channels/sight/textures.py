"""Ground materials from ambientCG that Chrono ships, under CC0. Only their grain is used."""

GROUND_TEXTURES = tuple(
    f"terrain/textures/{name}_1K-JPG/{name}_1K_Color.jpg" for name in ("Grass004", "Gravel034", "Concrete037")
)
