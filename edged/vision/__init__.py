"""Pixels to joints, face embeddings and clothing colour, and where and how often to look for them."""
