"""The least Pipecat program that relays a Realtime client's audio to a Realtime upstream.

It has no voice detection, context or resampling, and its output is not held back
to fill a longer frame.
"""

import base64
import json
import os

from fastapi import FastAPI, WebSocket
from pipecat.frames.frames import Frame, InputAudioRawFrame, OutputAudioRawFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.serializers.base_serializer import FrameSerializer
from pipecat.services.openai.realtime.llm import OpenAIRealtimeLLMService
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from pipecat.workers.runner import WorkerRunner

SAMPLE_RATE = 24_000

app = FastAPI()


class RealtimeAudio(FrameSerializer):
    """Reads and writes the Realtime protocol's two audio events."""

    async def serialize(self, frame: Frame) -> str | None:
        if not isinstance(frame, OutputAudioRawFrame):
            return None
        audio = base64.b64encode(frame.audio).decode()
        return json.dumps({"type": "response.output_audio.delta", "delta": audio})

    async def deserialize(self, data: str | bytes) -> Frame | None:
        event = json.loads(data)
        if event["type"] != "input_audio_buffer.append":
            return None
        return InputAudioRawFrame(base64.b64decode(event["audio"]), SAMPLE_RATE, 1)


@app.websocket("/v1/realtime")
async def relay(socket: WebSocket) -> None:
    await socket.accept()
    transport = FastAPIWebsocketTransport(
        socket,
        FastAPIWebsocketParams(
            serializer=RealtimeAudio(),
            audio_in_enabled=True,
            audio_out_enabled=True,
            audio_out_10ms_chunks=2,
        ),
    )
    speech = OpenAIRealtimeLLMService(api_key="bench", base_url=os.environ["SPEECH_URL"])
    worker = PipelineWorker(
        Pipeline([transport.input(), speech, transport.output()]),
        params=PipelineParams(audio_in_sample_rate=SAMPLE_RATE, audio_out_sample_rate=SAMPLE_RATE),
        enable_rtvi=False,
        enable_turn_tracking=False,
        idle_timeout_secs=None,
    )

    @worker.event_handler("on_pipeline_started")
    async def greet(*_: object) -> None:
        await socket.send_json({"type": "session.created"})

    @transport.event_handler("on_client_disconnected")
    async def hang_up(*_: object) -> None:
        await worker.cancel()

    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()
