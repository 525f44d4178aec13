# A Gator utility vehicle, with no rear suspension.
name: gator
