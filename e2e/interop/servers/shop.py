"""A server on the official Python SDK. It speaks on stdio, or on the socket that it inherits as descriptor 3."""

import socket
import sys

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field

server = MCPServer("shop")


class Line(BaseModel):
    """Nested, so that the schemas have $defs."""

    item: str = Field(description="Such as «café» or <tea> & 🍰")
    price: float = Field(default=0.5, gt=1e-7, lt=1e21)


class Bill(BaseModel):
    total: float


@server.tool()
async def total(lines: list[Line], ctx: Context) -> Bill:
    """Add up an order."""
    await ctx.report_progress(1, 2, "halfway")
    return Bill(total=sum(line.price for line in lines))


@server.tool()
def refund() -> str:
    raise ToolError("no refunds")


@server.prompt()
def greet(name: str) -> str:
    return f"Greet {name}."


@server.resource("shop://stock/{item}")
def stock(item: str) -> str:
    return f"3 of {item}"


if sys.argv[1:] == ["http"]:
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="warning")).run([socket.socket(fileno=3)])
else:
    server.run()
