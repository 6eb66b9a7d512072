"""Measures accuracy on labelled recordings, with the same perception and decisions as the daemon."""
