"""Fits the enrolled people, keeps each track's posterior, and decides. It sees no pixels."""
