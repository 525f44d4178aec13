encoders:
  counts_per_turn: 524288
