"""The entry point of `python -m simgraph`, which runs `simadmin`."""

from simgraph.cli.main import main

if __name__ == "__main__":
    main()
