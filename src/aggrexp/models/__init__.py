"""Classifiers, the blocks that feed them, and the detector that joins both."""
