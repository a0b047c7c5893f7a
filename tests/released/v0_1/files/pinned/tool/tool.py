"""Knows only `hello` and `run`, and makes the program exit with 11."""

import json
import sys

for line in sys.stdin:
    request = json.loads(line)
    result = {"protocol": 1} if request["method"] == "hello" else {"outcome": "decline"}
    if request["params"].get("scc") == ["main.main"]:
        result = {"outcome": "rewrite", "ir": request["params"]["ir"].replace("1i64", "11i64")}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
