"""A small app on the client: it shows a running service a photo, asks about it, and keeps a note.

wearbuddy run push
python examples/app.py PHOTO
"""

import sys
from datetime import datetime

from PIL import Image

import wearbuddy

with wearbuddy.connect() as buddy:
    buddy.observe(Image.open(sys.argv[1]))
    for request in ("What is this?", "Remember that the spare key is under the mat", "Where is the spare key?"):
        print(f"> {request}")
        answer = buddy.ask(request, on_text=lambda piece: print(piece, end="", flush=True))
        print()
        for evidence in answer.evidence:
            print(f"  {evidence.source} at {datetime.fromtimestamp(evidence.wall):%H:%M:%S}")
