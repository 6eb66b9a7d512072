"""What can be asked of a running daemon, written once for the CLI, the console and MQTT."""
