"""Observations to tracks. Nothing here knows of pixels or names."""
