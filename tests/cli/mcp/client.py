"""Calls each tool of `werkrevisor mcp` with the official client, and prints what it got."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters
from mcp.types import TextContent


async def main(program: str, pull_request: str) -> None:
    server = StdioServerParameters(command=program, args=["mcp"], env=dict(os.environ))
    async with Client(server) as client:
        tools = (await client.list_tools()).tools
        review = await client.call_tool("review", {})
        status = await client.call_tool("status", {"pr": pull_request})
        explain = await client.call_tool("explain", {"code": "YELLOW"})
    seen = {
        "required": {
            tool.name: tool.input_schema.get("required", []) for tool in tools
        },
        "review": review.structured_content,
        "status": status.structured_content,
        "explain": [it.text for it in explain.content if isinstance(it, TextContent)],
    }
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
