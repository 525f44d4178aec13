# A Nissan Patrol, driven at the front.
name: patrol
