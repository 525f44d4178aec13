# The vehicle of collectors.hmmwv.
name: hmmwv
