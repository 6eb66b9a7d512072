"""The edge of the program: threads, clocks, signals and systemd."""
