_target_: drivers.ArmRecipe
