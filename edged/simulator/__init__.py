"""People who do not exist: drawn figures for a colour camera, and skeletons for a depth camera."""
