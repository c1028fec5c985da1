"""`python -m simgraph` is `simadmin`."""

from simgraph.cli.main import main

if __name__ == "__main__":
    main()
