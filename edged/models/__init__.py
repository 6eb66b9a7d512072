"""Fetch, verify, convert and open the pretrained networks."""
