"""Words, normalisation, imperatives, lexicons, and spaCy."""
