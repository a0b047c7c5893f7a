"""Reads every request whole, and declines."""

import json
import sys

for line in sys.stdin:
    request = json.loads(line)
    result = {"protocol": 1} if request["method"] == "hello" else {"outcome": "decline"}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
