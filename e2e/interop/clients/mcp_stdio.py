"""The official Python MCP client, on the command that is given, with servers/shop.py behind it."""

import asyncio
import sys

from mcp import Client, MCPError, StdioServerParameters


async def progress(done: float, total: float | None, message: str | None) -> None:
    print("progress:", done, total, message)


async def call(client: Client, name: str, arguments: dict) -> None:
    try:
        result = await client.call_tool(name, arguments, progress_callback=progress)
    except MCPError as error:
        print(f"{name} raised:", error.message)
    else:
        print(f"{name} failed:" if result.is_error else f"{name}:", result.structured_content or result.content[0].text)


async def main(mode: str, command: str, *args: str) -> None:
    async with Client(StdioServerParameters(command=command, args=list(args)), mode=mode) as client:
        print("revision:", client.protocol_version)
        print("tools:", [tool.name for tool in (await client.list_tools()).tools])
        await call(client, "total", {"lines": [{"item": "café", "price": 2}, {"item": "tea"}]})
        await call(client, "refund", {})
        for prompt in (await client.list_prompts()).prompts:
            print("prompt:", (await client.get_prompt(prompt.name, {"name": "Zoë"})).messages[0].content.text)
        for template in (await client.list_resource_templates()).resource_templates:
            print("resource:", (await client.read_resource(template.uri_template.format(item="tea"))).contents[0].text)


asyncio.run(main(*sys.argv[1:]))
