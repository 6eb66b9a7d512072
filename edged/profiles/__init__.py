"""A track's looks as feature vectors, one module per cue. Nothing here knows who is enrolled."""
