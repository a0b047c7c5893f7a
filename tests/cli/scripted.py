"""A plugin that does what its arguments say to the units whose names start with `only`."""

import json
import os
import sys
import time

PROTOCOL = 1


def run(params):
    args = params["args"]
    if not params["scc"][0].startswith(args.get("only", "main.")):
        return {"outcome": "decline"}
    action = args.get("action")
    if action == "replace" and args["old"] in params["ir"]:
        return {"outcome": "rewrite", "ir": params["ir"].replace(args["old"], args["new"])}
    if action == "refuse":
        return {"outcome": "error", "message": "refused"}
    if action == "take-over":
        return {"outcome": "take-over", "artifacts": []}
    if action == "host":
        return {"outcome": "take-over", "host": params["ir"].replace(args["old"], args["new"])}
    if action == "object":
        return {"outcome": "take-over", "artifacts": [{"name": "f.o", "text": ""}], "object": "f.o"}
    if action == "remark":
        return {"outcome": "decline", "reason": "not mine", "warnings": [{"message": "mind this"}]}
    if action == "junk":
        print("junk", flush=True)
    if action == "exit":
        sys.exit("last words")
    if action == "gate":
        while os.path.exists("target/shut"):
            open("target/waiting", "w").close()
            time.sleep(0.01)
        return {"outcome": "error", "message": "refused"}
    if action == "hang":
        open("target/hanging", "w").close()
        time.sleep(600)
    return {"outcome": "decline"}


for folder in ["target/pids", "__pycache__"]:
    os.makedirs(folder, exist_ok=True)
for litter in [f"target/pids/{os.getpid()}", "__pycache__/litter", ".litter"]:
    with open(litter, "w") as file:
        file.write(str(os.getpid()))

for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = {"protocol": PROTOCOL} if request["method"] == "hello" else run(request["params"])
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
