# @package _global_
# To extend the published data: Chrono's joints, drivelines, geometry and instant shifts, and no drag.
# On soil it also chooses terrain/crm/published.yaml.
scene:
  physics: published
  exact_joints: false
