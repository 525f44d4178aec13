encoders:
  counts_per_turn: 4096
