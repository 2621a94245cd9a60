"""The same as `cubist evaluate`."""

import sys

from cubist_agents.cli.main import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
