"""The web page: see what the camera sees, and enrol people."""
