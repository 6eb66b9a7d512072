"""Enrolled people, in one SQLite file. The gallery knows nothing of the maths."""
