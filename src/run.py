"""What MLproject runs. From this folder, it finds the package whether or not it is installed."""

from aggrexp.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
