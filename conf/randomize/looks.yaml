# @package scene.looks
# It changes no physics, depth or class. With others: randomize=[mild,looks]
textures: true  # the ground's cover and colours
colours: true  # of rocks, bark and foliage
lights: true  # sun, sky, clouds and haze
seed: 0
