# The highest scores, at many times the serving cost. It needs the extra `neural`.
finals:
  encoders: [minilm, toxic-bert]
