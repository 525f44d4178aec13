# A Polaris off-road buggy, driven at all wheels.
name: polaris
