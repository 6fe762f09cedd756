"""The same as `schwimmen train`."""

import sys

if __name__ == "__main__":
    try:
        from schwimmen_agents.cli import main
    except ModuleNotFoundError:
        sys.exit("The package is not installed yet: run `make train`, or `pip install -c constraints.txt -e .` first.")
    sys.exit(main(["train", *sys.argv[1:]]))
