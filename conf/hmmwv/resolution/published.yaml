# @package _global_
# The published soil, under the corrected vehicle. The recipes have it.
defaults:
  - /terrain/crm/published@_here_
