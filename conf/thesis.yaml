# The thesis alone: the subset study, with a held-out score on every run as in its tables.
# The winner is still chosen by cross-validation.
studies: [subsets]
subsets:
  test_every_run: true
finals:
  fusion: false
  encoders: []
