"""A webhook that prints each alert once. Put your own action in place of the `print`.

python examples/webhook.py 8480
WEARBUDDY_WEBHOOK=http://127.0.0.1:8480 wearbuddy run browser
wearbuddy watch add "remind me in 10 seconds to stretch"
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

handled: set[int] = set()


class Alerts(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if alert["id"] not in handled:  # an alert is sent again if the reply to it was lost
            handled.add(alert["id"])
            print(alert["text"], flush=True)
        self.send_response(204)
        self.end_headers()


HTTPServer(("127.0.0.1", int(sys.argv[1])), Alerts).serve_forever()
