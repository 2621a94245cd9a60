"""The same as `cubist train`."""

import sys

from cubist_agents.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
