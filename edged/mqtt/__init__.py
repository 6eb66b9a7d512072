"""The topic contract, the outbox and Home Assistant. It knows nothing of pixels or the maths."""
