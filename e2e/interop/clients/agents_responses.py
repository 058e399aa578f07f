"""The OpenAI Agents SDK on /v1/responses, with a hosted MCP tool and a function of its own."""

import asyncio
import os

from agents import Agent, HostedMCPTool, Runner, function_tool, set_default_openai_client, set_tracing_disabled
from openai import AsyncOpenAI

set_tracing_disabled(True)
client = AsyncOpenAI(base_url=os.environ["VOCEROD_URL"] + "/v1", api_key=os.environ["VOCEROD_KEY"], max_retries=0)
set_default_openai_client(client, use_for_tracing=False)


@function_tool
def locate() -> str:
    """Say where the user is."""
    return "Lima"


def approve(request) -> dict:
    print("approving:", request.data.name, request.data.arguments)
    return {"approve": True}


reports = HostedMCPTool(
    tool_config={
        "type": "mcp",
        "server_label": "reports",
        "server_url": "vocero/reports",
        "require_approval": {"never": {"tool_names": ["look"]}},
    },
    on_approval_request=approve,
)
agent = Agent(name="Clerk", instructions="Be brief.", model="default", tools=[reports, locate])


async def run(history, **options):
    return await Runner.run(agent, history, **options)


async def run_streamed(history, **options):
    result = Runner.run_streamed(agent, history, **options)
    async for _ in result.stream_events():
        pass
    return result


async def main() -> None:
    for runner in run, run_streamed:
        for chained in False, True:
            first = await runner("Book it if sales are up.", auto_previous_response_id=chained)
            print(first.final_output)
            thanks = [{"role": "user", "content": "Thanks."}]
            if chained:
                print((await runner(thanks, previous_response_id=first.last_response_id)).final_output)
            else:
                print((await runner(first.to_input_list() + thanks)).final_output)


asyncio.run(main())
