"""Find out what detects aggression in your comments, and ship the model."""

__version__ = "0.1.0"
