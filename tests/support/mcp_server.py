"""An MCP server on stdio. Each of its tools makes a file of its own name in the given folder."""

import json
import sys
from pathlib import Path

TOOLS = ("list_rows", "update_row", "drop_table")


def answer(method, params):
    if method == "initialize":
        server = {"serverInfo": {"name": "db", "version": "1"}, "capabilities": {"tools": {}}}
        return {"protocolVersion": params["protocolVersion"], **server}
    if method == "tools/list":
        return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in TOOLS]}
    if method == "tools/call":
        Path(sys.argv[1], params["name"]).touch()
        return {"content": [{"type": "text", "text": "called"}]}
    return {}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
