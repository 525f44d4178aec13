# @package _global_
# The default. A collector whose model has quirks to restore overrides these options with its own.
