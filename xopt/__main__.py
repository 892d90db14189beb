import sys

from xopt.cli import main

sys.exit(main())
