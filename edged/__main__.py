"""Lets `python -m edged` stand for `edged`."""

from edged.cli import main

if __name__ == "__main__":
    main()
