"""Uses each method, request and field of protocol 1. `args.answer` says what `main.answer` gives."""

import base64
import json
import sys


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def ask(method, **params):
    send(id="mine", method=method, params=params)
    return json.loads(sys.stdin.readline())["result"]


def check_the_program():
    assert ask("signature", function="shapes.times") == {"params": ["i64", "i64"], "result": "i64"}
    assert ask("static-type", path="shapes.ORIGIN") == "shapes.Point"
    assert ask("layout", type="shapes.Point")["fields"][0] == {"name": "x", "type": "i64"}
    assert ask("layout", type="shapes.Shape")["variants"][1] == {"name": "Square", "payload": ["i64"]}
    callee = ask("callee", function="main.twice")
    assert (callee["status"], callee["scc"]) == ("unit", ["main.twice"])
    assert callee["facts"]["functions"][0]["purity"] == "pure"
    assert ask("callee", function="main.absent") == {"status": "unavailable"}
    assert "error" in ask("compile", definition="def f(): i64 = true")


def run(unit, args):
    assert {"package", "target", "profile", "features"} <= unit["build"].keys()
    if unit["scc"] == ["std.Array.len"]:
        assert unit["symbols"] == [f"std.Array.len[{unit['type_args'][0]}]"]
    if unit["scc"] != ["main.answer"]:
        return {"outcome": "decline", "reason": "not the answer"}
    if args["answer"] == "error":
        return {"outcome": "error", "message": "no", "function": "main.answer", "origin": 0, "notes": ["never"]}
    check_the_program()
    made = ask("compile", definition=f"def f(): i64 = {args['answer']}", type_args=[])["ir"]
    unit["ir"]["functions"][0]["body"] = made["functions"][0]["body"]
    if args["answer"] == 42:
        return {"outcome": "rewrite", "ir": unit["ir"], "warnings": [{"message": "answered", "function": "main.answer"}]}
    host = f"fn main.answer(): i64 = call client_library.same({args['answer']}i64): i64"
    artifacts = [{"name": "a.txt", "text": "text"}, {"name": "b/c.bin", "base64": "AAE="}]
    return {"outcome": "take-over", "host": host, "artifacts": artifacts, "calls": ["main.twice"]}


def run_all(params):
    assert (params["hook"], params["scope"]) == ("before-lir", "target")
    assert all(unit["facts"]["definitions"] and "fn " in unit["ir"] for unit in params["units"])
    return {"outcomes": [{"outcome": "take-over", "calls": []} for _ in params["units"]]}


def link(params):
    assert params["timeout_ms"] > 0 and params["build"]["profile"] == "dev" and params["args"] == {}
    assert {"scc": ["main.main"], "artifacts": []} in [{key: it[key] for key in ["scc", "artifacts"]} for it in params["units"]]
    program = f"#!/bin/sh\necho {params['entry']}\n"
    return {"program": base64.b64encode(program.encode()).decode(), "artifacts": [{"name": "map", "text": "linked"}]}


METHODS = {
    "hello": lambda params: {"protocol": 1} if params["protocol"] == 1 and params["ir"] >= 1 else None,
    "check-args": lambda params: {} if "answer" in params["args"] else {"outcome": "error", "message": "no answer"},
    "run": lambda params: run(params, params["args"]),
    "run-all": run_all,
    "link": link,
}

while line := sys.stdin.readline():
    request = json.loads(line)
    if request["method"] in METHODS:
        send(id=request["id"], result=METHODS[request["method"]](request["params"]))
    elif "id" in request:
        send(id=request["id"], error={"code": -32601, "message": "unknown"})
