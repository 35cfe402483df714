# The density paper's set-up: 68 preprocessings by 12 classifiers, 10 folds, SMOTE, letter case
# kept, no tuning. It needs the extra `neural`, and days on a CPU.
studies: [preprocessings]
folds: 10
preprocessings:
  search: all
  classifiers: [sgd_svm, naive_bayes, logistic, logistic_newton, linear_svm, knn, adaboost,
                xgboost, random_forest, mlp, cnn1, cnn2]
  lowercase: false
  tuned: 0
finals:
  fusion: false
  encoders: []
