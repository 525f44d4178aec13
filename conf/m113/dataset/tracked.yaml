_target_: drivers.TrackedRecipe
