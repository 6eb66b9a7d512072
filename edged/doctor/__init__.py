"""Checks everything that the daemon needs, and says how to mend what is wrong. It changes nothing."""
