seed: null  # 0 if unset; with +dataset=, unset gives the published plan
out: null  # dataset folder; datasets/<name> if unset
tag: null  # a word for the ids and the folder, so that datasets of one seed and other settings merge
episodes: 24  # raise it to extend a dataset; each collector has its own default
shards: null  # deal the episodes out to this many shards; unset, each shard takes the next 256
shard: null  # run this shard only
limit: null  # run only the first N episodes of each shard
parts: 1  # `submit` shares each shard among this many tasks
part: null  # run only this part of each shard: every parts-th episode, from this one on
jobs: null  # workers; unset, as many as fill the CPUs that this process may use
threads: 1  # in each worker, for soil and software rendering; the rows do not depend on it
channels: []  # a vehicle's powertrain, suspension, actuators, terrain, contact; a camera's depth, segmentation; the tabletop's flow
start: null  # a vehicle's x_m, y_m, yaw_rad and speed_mps at time 0; each is a number or a distribution
branches: 0  # this many more episodes go on from one moment of each, under commands of their own
branch_after_s: null  # that moment, counted from the first row; unset, it is drawn
branch_duration_s: null  # the longest that a branch runs; unset, as long as any episode
scenario_file: null  # your own scenarios in JSON or YAML, a recorded drive, an episode, a plan_file, or a folder
drive: null  # how to read a recorded drive, as drive.steering=NAME, drive.steering_scale=0.002 or drive.rate_hz=10
trust: false  # import the policies that the scenario_file names, which runs their code
dry_run: false  # print the plan's size and simulate nothing
plan_file: null  # also write the plan here, one JSON line per episode
validation_ratio: 0.2  # share of ids in the val split
stall_timeout_s: 300.0  # a worker without progress for this long counts as hung
allow_changed_sources: false  # resume although a plugin, its files or one of Chrono's has changed
