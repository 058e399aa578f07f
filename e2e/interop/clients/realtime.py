"""OpenAI's Python SDK on /v1/realtime. Prints the same as realtime.js."""

import base64
import os

from openai import OpenAI

client = OpenAI(api_key=os.environ["VOCEROD_KEY"], websocket_base_url=os.environ["VOCEROD_URL"].replace("http", "ws") + "/v1")
locate = {"type": "function", "name": "locate", "parameters": {"type": "object", "properties": {}}}

with client.realtime.connect(model="any") as call:
    call.session.update(session={"type": "realtime", "instructions": "Be brief.", "tools": [locate]})
    for event in call:
        match event.type:
            case "session.updated":
                print("session:", event.session.instructions, *[tool.name for tool in event.session.tools])
                text = {"type": "input_text", "text": "How are sales here?"}
                call.conversation.item.create(item={"type": "message", "role": "user", "content": [text]})
                call.response.create()
            case "vocero.tool.started" | "vocero.tool.finished":
                print(event.type, event.name)
            case "response.output_audio.delta":
                print("heard:", base64.b64decode(event.delta).rstrip(b"\0").decode())
            case "error":
                raise SystemExit(event.error.message)
            case "response.done":
                for item in event.response.output:
                    if item.type == "message":
                        print("said:", item.content[0].transcript)
                        raise SystemExit
                    print("function:", item.name)
                    call.conversation.item.create(
                        item={"type": "function_call_output", "call_id": item.call_id, "output": "Lima"}
                    )
                    call.response.create()
