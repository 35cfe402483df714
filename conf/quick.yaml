# A first look in a fraction of the time: every eighth subset, and no parser or encoder.
subsets:
  rankings: [combined, rfe]
  step: 8
  trials: 6
preprocessings:
  names: [TOK, TOKSTOP, TOKALPHA, TOKSTOPALPHA]
  classifiers: [sgd_svm, logistic]
  tuned: 1
  trials: 4
finals:
  encoders: []
  trials: 4
