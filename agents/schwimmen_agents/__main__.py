"""`python -m schwimmen_agents` is `schwimmen`."""

from schwimmen_agents.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
