# Also fine-tunes an encoder on your labels. That needs the extra `neural`; serving it does not.
finals:
  fine_tune: true
  encoders: [minilm, toxic-bert-full]  # with all its heads and neurons
  cascade_loss: 0.001  # the encoders learn from every comment, and examine more of the new ones
