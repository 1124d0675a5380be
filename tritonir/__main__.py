"""`python -m tritonir`."""

import sys

from tritonir.cli.script import main

sys.exit(main())
