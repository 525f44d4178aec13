# @package _global_
# For a collector with no quirk to restore, this is the same as corrected.
