"""The 68 features, the preprocessings and feature density."""
