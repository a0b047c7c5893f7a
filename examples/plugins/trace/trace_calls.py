"""A Chiba compiler plugin that makes each `#[trace]` function report its calls on standard error.

It builds little IR by hand. It writes the report in Chiba, asks the compiler for the CIR of that,
and puts the result in front of the function's body, where it leaves tail calls as they are.
"""

import json
import sys
import threading
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

DEFAULT_PREFIX = "-> "
METHOD_NOT_FOUND = -32601


def check_args(args: Json) -> Json:
    for key, value in args.items():
        if key != "prefix":
            return {"outcome": "error", "message": f"`{key}` is unknown; the only argument is `prefix`"}
        if not isinstance(value, str):
            return {"outcome": "error", "message": "`prefix` must be a string"}
    return {}


def run(params: Json) -> Json:
    """Answers for one unit: a function, or several that call each other."""
    unit = params["ir"]
    marked = [function for function in unit["functions"] if is_marked(function)]
    if not marked:
        return {"outcome": "decline", "reason": "no function is marked `#[trace]`"}

    warnings = []
    for function in marked:
        name = function["symbol"]["path"]
        shown = [param for param in function["params"] if printable_type(param)]
        if len(shown) < len(function["params"]):
            message = f"the trace of `{name}` shows `_` for what is no number, `bool`, rune or `String`"
            warnings.append({"message": message, "function": name})

        source = report_source(params["args"].get("prefix", DEFAULT_PREFIX) + name, function["params"])
        compiled = ask("compile", {"definition": source})
        if "error" in compiled:
            return {"outcome": "error", "message": compiled["error"], "function": name, "notes": [source]}
        prepend(compiled["ir"]["functions"][0], shown, function)
    return {"outcome": "rewrite", "ir": unit, "warnings": warnings}


def is_marked(function: Json) -> bool:
    return any(attribute["name"] == "trace" for attribute in function["attributes"])


def printable_type(param: Json) -> str | None:
    """The parameter's type as it is written in source, if a string can interpolate it."""
    match param["ty"]:
        case {"int": str(name)} | {"float": str(name)} | (("bool" | "rune") as name):
            return str(name)
        case "string":
            return "String"
        case _:
            return None


def report_source(title: str, params: list[Json]) -> str:
    """Gives, for example, `def report(p0: i64): () = eprintln("f(${p0}, _)")`."""
    types = {f"p{index}": printable_type(param) for index, param in enumerate(params)}
    declared = ", ".join(f"{name}: {ty}" for name, ty in types.items() if ty)
    values = ", ".join("${" + name + "}" if ty else "_" for name, ty in types.items())
    escaped = "".join(f"\\x{ord(letter):02x}" if letter < " " or letter in '"\\$' else letter for letter in title)
    return f'def report({declared}): () = eprintln("{escaped}({values})")'


def prepend(report: Json, arguments: list[Json], function: Json) -> None:
    """Makes `function` run the body of `report` first, with `arguments` in place of its parameters."""
    body = function["body"]
    renamed = {param["local"]: argument["local"] for param, argument in zip(report["params"], arguments, strict=True)}
    # The report binds no locals of its own, so none can clash with those of the function.
    for node in nodes(report["body"]):
        if "local" in node:
            node["local"] = renamed[node["local"]]
        if "origin" in node:
            node["origin"] = body["origin"]
    block = {"statements": [{"expr": report["body"]}], "value": body}
    function["body"] = {"kind": {"block": block}, "ty": body["ty"], "origin": body["origin"]}


def nodes(tree: object) -> Iterator[Json]:
    """Every JSON object in a tree."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            yield node
            pending.extend(node.values())
        elif isinstance(node, list):
            pending.extend(node)


def send(message: Json) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def ask(method: str, params: Json) -> Json:
    """Makes a request to the compiler, which calls this plugin again whenever the answer changes."""
    send({"id": method, "method": method, "params": params})
    result: Json = json.loads(sys.stdin.buffer.readline())["result"]
    return result


def serve() -> None:
    while line := sys.stdin.buffer.readline():
        match json.loads(line):
            case {"id": call, "method": "hello"}:
                send({"id": call, "result": {"protocol": 1}})
            case {"id": call, "method": "check-args", "params": params}:
                send({"id": call, "result": check_args(params["args"])})
            case {"id": call, "method": "run", "params": params}:
                send({"id": call, "result": run(params)})
            case {"id": call}:
                send({"id": call, "error": {"code": METHOD_NOT_FOUND, "message": "unknown method"}})


if __name__ == "__main__":
    # The `json` module recurses, and a long `else if` chain nests deeper than Python allows by default.
    sys.setrecursionlimit(1_000_000)
    threading.stack_size(256 << 20)
    threading.Thread(target=serve).start()
