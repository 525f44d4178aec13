# @package scene.looks
# It changes no physics. With others: randomize=[mild,looks]
textures: true  # of the table and the floor
colours: true  # of the objects and the robot
lights: true
camera_shift_m: 0.06  # of each camera that is fixed in the room, and of its aim
seed: 0
