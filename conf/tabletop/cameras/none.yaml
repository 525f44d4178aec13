# @package _global_
cameras: null
