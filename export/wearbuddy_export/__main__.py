"""The export that first use starts. Progress goes to stderr, and the reason for a failure to stdout."""

import argparse
import sys
from pathlib import Path

from wearbuddy_export.writer import export_bundle
from wearbuddy_models.errors import WearbuddyError

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for name in ("index_model", "language_model", "folder"):
        parser.add_argument(name)
    given = parser.parse_args()
    try:
        export_bundle(
            given.index_model, given.language_model, Path(given.folder), lambda step: print(step, file=sys.stderr)
        )
    except WearbuddyError as error:
        print(error)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
