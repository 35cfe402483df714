# The thesis alone: the subset study, with a held-out score on every run as in its tables.
# The winner is still chosen by cross-validation.
studies: [subsets]
subsets:
  test_every_run: true
  landmarks: 160  # nearer to the exact solver of those tables
finals:
  fusion: false
  trials: 1  # the thesis tunes once: the exact solver refits the choice as it is
  encoders: []
