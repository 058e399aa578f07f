"""A Realtime server: Hugging Face's speech-to-speech, with Whisper and Piper.

OPENAI_API_KEY is the key of the language model's server, and the one that callers must bring.
"""

import argparse
import functools
import hmac
import json
import os
import re
import threading
from collections.abc import Awaitable, Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import nltk
import soxr
import torch
from piper_tts import PiperVoice
from silero_vad import load_silero_vad
from starlette.responses import Response
from tqdm import tqdm

App = Callable[[dict[str, Any], Any, Any], Awaitable[None]]

# The pipeline's own rate. It converts from Piper's more slowly than it speaks.
PIPELINE_RATE = 16000


def speak(voice: PiperVoice, text: str) -> bytes:
    """Return text as 16-bit PCM, and then a pause: the pipeline takes no audio for a failure."""
    sentences = [soxr.resample(s.audio_int16_array, s.sample_rate, PIPELINE_RATE) for s in voice.synthesize(text)]
    return b"".join(samples.tobytes() for samples in sentences) + b"\0\0" * (PIPELINE_RATE // 10)


def serve_voice(voice: PiperVoice) -> str:
    """Serve a voice as OpenAI's speech API, the pipeline's way to a voice that it lacks."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            audio = speak(voice, request["input"])
            self.send_response(200)
            self.send_header("Content-Type", "audio/pcm")
            self.end_headers()
            self.wfile.write(audio)

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/v1"


def use_installed_parts() -> None:
    """Keep the pipeline from fetching code and data from GitHub as it starts."""
    torch.hub.load = lambda *_, **__: (load_silero_vad(), None)
    nltk.download = lambda *_: None
    nltk.sent_tokenize = lambda text: re.split(r"(?<=[.!?])\s+", text.strip())


def locked(app: App, key: str) -> App:
    """Ask for the key, or any page in the user's browser could place a call. Readiness stays open."""

    async def check(scope: dict[str, Any], receive: Any, send: Any) -> None:
        brought = dict(scope.get("headers", [])).get(b"authorization", b"")
        is_open = scope["type"] == "lifespan" or scope["path"] == "/v1/pool"
        allowed = is_open or hmac.compare_digest(brought, f"Bearer {key}".encode())
        await (app if allowed else Response(status_code=401))(scope, receive, send)

    return check


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", required=True)
    parser.add_argument("--model-url", required=True, help="the base URL of a Chat Completions server")
    parser.add_argument("--whisper", required=True, help="a folder, or a name on Hugging Face")
    parser.add_argument("--voice", required=True, help="a Piper voice's .onnx file")
    parser.add_argument("--language", default="en")
    parser.add_argument("--threads", default="1")
    args = parser.parse_args()

    tqdm.set_lock(threading.RLock())  # its own lock starts a process that outlives this one
    use_installed_parts()
    from speech_to_speech.api.openai_realtime import server
    from speech_to_speech.LLM.chat_completions_language_model import ChatCompletionsApiModelHandler as Model
    from speech_to_speech.pipeline.console import console
    from speech_to_speech.s2s_pipeline import run_pipeline_command

    create_app, key = server.create_app, os.environ["OPENAI_API_KEY"]
    server.create_app = lambda **options: locked(create_app(**options), key)
    console.quiet = True  # it prints all that is said
    # It has no option for this, and its 20 s are less than a CPU takes to read a long list of tools.
    Model.setup = functools.partialmethod(Model.setup, request_timeout_s=300)
    options = {
        "host": "127.0.0.1",
        "port": args.port,
        "torch_num_threads": args.threads,
        # Silence alone ends a turn, so it has to be longer than a breath.
        "smart_turn": "false",
        "min_silence_ms": "500",
        "stt": "whisper",
        "stt_model_name": args.whisper,
        "stt_device": "cpu",
        "stt_torch_dtype": "float32",
        "language": args.language,
        "enable_live_transcription": "false",  # it runs Whisper twice a second
        "llm_backend": "chat-completions",
        "model_name": "local",
        "responses_api_base_url": args.model_url,
        "stream_batch_sentences": "1",
        "tts": "openai",
        "openai_tts_base_url": serve_voice(PiperVoice.load(args.voice)),
        "openai_tts_sample_rate": PIPELINE_RATE,
    }
    run_pipeline_command("serve", [f"--{name}={value}" for name, value in options.items()])


if __name__ == "__main__":
    main()
