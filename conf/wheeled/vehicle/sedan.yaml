# A saloon car, driven at the rear.
name: sedan
