# Also fine-tunes an encoder on your labels. That needs the extra `neural`; serving it does not.
finals:
  fine_tune: true
  cascade_loss: 0.001  # the encoders learn from every comment, and examine more of the new ones
