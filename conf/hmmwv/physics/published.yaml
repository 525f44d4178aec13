# @package _global_
# To extend the published data: Chrono's two joint errors. On soil it also chooses terrain/crm/published.yaml.
scene:
  exact_joints: false
