# Set vehicle.file, vehicle.engine, vehicle.transmission and vehicle.tire.
name: custom
