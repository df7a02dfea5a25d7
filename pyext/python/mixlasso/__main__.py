"""`python -m mixlasso` is the `mixlasso` command."""

import sys

from mixlasso.cli import main

if __name__ == "__main__":
    sys.exit(main())
