# Every setting, with its default. A preset or your own file holds only what differs.

seed: 0               # fixes the split, the folds and every search
jobs: 0               # worker processes; 0 or -1 uses every core. Results do not depend on it
folds: 5              # cross-validation folds, shared by every candidate
studies: [subsets, preprocessings]  # what to search before the finals
max_rows: 15000       # the studies fit and parse at most this many rows; the finals use all
time_budget_s: null   # stop searching after this many seconds, and finish with the best so far
scheduler: null       # a Dask scheduler's address; its workers replace the local ones
report: true          # log figures and report.html with the parent run
language: auto        # or a code such as de, or mixed. The studies are for English alone
checks: null          # a labelled file; a version that gets a row of it wrong is not promoted

text:
  spacy_model: en_core_web_sm  # fetched on first use; or any installed model or folder
  dictionary: auto    # enchant, spylls, or auto: Enchant where it loads
  lexicons:           # your own files, in place of the built-in lists
    blacklist: null   # swear words and insults, one a line
    allowed: null     # words to take off the blacklist, one a line
    polite: null      # polite words, one a line
    subjectivity: null  # an MPQA .tff file, or lines of word, tab and valence as in VADER
    slang: null       # slang headwords, one a line; stands in for the Urban Dictionary
    calm: null        # calm sentences or patterns that name groups; these add to the built-in ones
    hostile: null     # words that send a comment on to the encoders, besides the blacklist

subsets:
  rankings: [t-test, ranksum, mi, combined, rfe, lasso]  # the full set always runs
  classifiers: [logistic, linear_svm, rbf_svm]
  step: 1             # try every step-th prefix of a ranking
  solver: fast        # fast (Newton steps, Nyström kernel) or exact (scikit-learn; hours)
  tuner: tpe          # tpe, or grid: the thesis's six values of C and of gamma
  trials: 12          # TPE trials where a chain of subsets starts; its neighbours need fewer
  landmarks: 128      # size of the fast solver's kernel approximation
  test_every_run: false  # also log test_f1 on every run, to compare with the thesis's tables

preprocessings:
  search: guided      # guided skips unpromising candidates; all runs the whole grid
  names: []           # only these preprocessings; empty means all 68
  classifiers: [sgd_svm, naive_bayes, logistic, linear_svm, xgboost]
  lowercase: true     # fold letter case before counting
  balance: smote      # for a rare class: smote, weights (class weights) or none
  tuned: 3            # how many of the best candidates Optuna then tunes
  trials: 8           # trials for each of them

finals:
  fusion: true        # also try the encoders, XGBoost on the features, and joined and stacked blocks
  encoders: [minilm, toxic-bert]  # or any BERT, by its Hugging Face name or folder; [] for none
  fine_tune: false    # also fine-tune one of the encoders, as the preset best does
  teaching: true      # also train on model-written sentences about groups, people and threats
  cascade_loss: 0.005 # the F1 that may go for speed; at 0 the encoders read every comment
  trials: 9           # trials for the weights and the penalty of the joined model
  exact_max_rows: 10000  # above this many rows, an RBF SVM uses 1,024 landmarks, not SVC
  precision: null     # set the threshold for this precision, not for the best F1
  recall: null        # or for this recall
  max_latency_ms: null  # a winner must score a batch within this time per comment

neural:
  epochs: 20          # most passes over the data for mlp, cnn1 and cnn2
  patience: 2         # stop after this many passes without a gain on rows set aside
  transformer: FacebookAI/roberta-base  # any Hugging Face encoder, or a folder
  transformer_epochs: 3
  fine_tune_layers: null  # top layers that finals.fine_tune trains; null suits them to the encoder
  fine_tune_epochs: null  # and its passes over the data

energy:               # for the estimates of energy and CO2
  watts: 15           # the draw of one busy worker
  grams_co2_per_kwh: 275
