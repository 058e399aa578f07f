"""The OpenAI Agents SDK's RealtimeSession on /v1/realtime, with a function of its own, a barge-in and a failed turn."""

import asyncio
import os

from agents import function_tool, set_tracing_disabled
from agents.realtime import RealtimeAgent, RealtimePlaybackTracker, RealtimeRunner

set_tracing_disabled(True)


@function_tool
def locate() -> str:
    """Say where the user is."""
    print("function: locate")
    return "Lima"


async def main() -> None:
    agent = RealtimeAgent(name="Clerk", instructions="Be brief.", tools=[locate])
    player = RealtimePlaybackTracker()
    url = os.environ["VOCEROD_URL"].replace("http", "ws") + "/v1/realtime"
    connection = {"url": url, "api_key": os.environ["VOCEROD_KEY"], "playback_tracker": player}
    async with await RealtimeRunner(agent, config={"tracing_disabled": True}).run(model_config=connection) as session:
        await session.send_message("How are sales here?")
        async for event in session:
            if event.type == "error":
                print("error:", getattr(event.error, "code", event.error))
                return
            if event.type == "audio":
                words = event.audio.data.rstrip(b"\0").decode()
                print("heard:", words)
                if words == "Sales are up ":  # and nothing else is played
                    player.on_play_bytes(event.item_id, event.content_index, event.audio.data)
                elif words == "in Lima.":
                    await session.send_audio(b"\0" * 4800)
                elif words == "Goodbye.":
                    await session.send_message("One more thing.")


asyncio.run(main())
