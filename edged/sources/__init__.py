"""Frames or skeletons with timestamps, from cameras and from files. Sources know nothing of people."""
