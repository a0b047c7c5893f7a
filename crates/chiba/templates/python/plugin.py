"""{{name}}: a Chiba compiler plugin.

The compiler starts this file once and calls it for each unit, in JSON-RPC 2.0 with one message a line.
Standard output belongs to the protocol, so print to standard error, which is shown with any failure.
"""

import json
import sys
from typing import Any

Json = dict[str, Any]

PROTOCOL = 1
METHOD_NOT_FOUND = -32601


def run(params: Json) -> Json:
    """Answers for one unit. The answer is cached, so it must follow from `params` alone.

    `params` has the unit's `ir` as text, the names in its `scc`, the `hook`, the `build`, and the
    `args` from the manifest. There are four answers:

        {"outcome": "decline"}
        {"outcome": "rewrite", "ir": "..."}
        {"outcome": "take-over", "artifacts": [{"name": "f.bin", "base64": "..."}]}
        {"outcome": "error", "message": "..."}

    As an example, this refuses the functions listed as in `args = { forbid = ["main.f"] }`.
    `chiba emit {{layer}}` prints the IR that arrives here.
    """
    for name in params["scc"]:
        if name in params["args"].get("forbid", []):
            return {"outcome": "error", "message": f"`{name}` is forbidden"}
    return {"outcome": "decline"}


def respond(request: Json) -> Json:
    if request["method"] == "hello":
        return {"result": {"protocol": PROTOCOL}}
    if request["method"] == "run":
        return {"result": run(request["params"])}
    return {"error": {"code": METHOD_NOT_FOUND, "message": "unknown method"}}


def main() -> None:
    for line in sys.stdin.buffer:
        request: Json = json.loads(line)
        # A message with no id wants no answer.
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **respond(request)}), flush=True)


if __name__ == "__main__":
    main()
