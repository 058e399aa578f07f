"""Run llama.cpp, the speech pipeline and the vocerod that is given, until Ctrl-C."""

import os
import secrets
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import models

HERE = Path(__file__).absolute().parent
HOME = Path(os.environ["LOCAL_HOME"]).absolute()

DEFAULTS = {
    "LOCAL_MODEL": "unsloth/Qwen3-4B-Instruct-2507-GGUF/Qwen3-4B-Instruct-2507-Q4_K_M.gguf",
    "LOCAL_WHISPER": "openai/whisper-base",
    "LOCAL_VOICE": "rhasspy/piper-voices/en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "LOCAL_LANGUAGE": "en",
    "LOCAL_CONTEXT": "16384",
    "LOCAL_THREADS": str(max(1, (os.cpu_count() or 1) // 2)),
    "LOCAL_PORT": "8080",
    "LOCAL_SERVERS": "",
    "LOCAL_CONFIG": str(HERE / "vocerod.yaml"),
}

START_TIMEOUT_S = 600
STOP_TIMEOUT_S = 10
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Part:
    """A running server. It stays in our process group, so what a terminal sends us reaches it too."""

    def __init__(self, name: str, command: list[str], env: dict[str, str]) -> None:
        self.name = name
        self.log = HOME / f"{name}.log"
        print(f"Starting {name}; its log is {self.log}", flush=True)
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(command, env=os.environ | env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def check(self) -> None:
        if (code := self.process.poll()) is not None:
            tail = self.log.read_text(errors="replace").splitlines()[-15:]
            sys.exit("\n".join([*tail, f"{self.name} exited with {code}; the end of {self.log} is above."]))

    def await_ready(self, url: str) -> None:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        deadline = time.monotonic() + START_TIMEOUT_S
        while time.monotonic() < deadline:
            self.check()
            try:
                direct.open(url, timeout=5).close()
            except OSError:
                time.sleep(0.2)
            else:
                return
        sys.exit(f"{self.name} was not ready after {START_TIMEOUT_S} s; see {self.log}")

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


def setting(name: str) -> str:
    return os.environ.get(name) or DEFAULTS[name]


def number(name: str) -> int:
    value = setting(name)
    if not value.isdecimal() or int(value) == 0:
        sys.exit(f"{name} must be a whole number above 0, not {value!r}.")
    return int(value)


def path(name: str) -> str:
    if not (value := setting(name)):
        return ""
    file = Path(value).expanduser().absolute()
    if not file.is_file():
        sys.exit(f"{name} names no file: {file}")
    return str(file)


def fetch(name: str, find: Callable[[str], str]) -> str:
    print(f"{name}={setting(name)}", flush=True)
    try:
        return find(setting(name))
    except (OSError, ValueError) as error:
        sys.exit(f"{error}\nCannot get {setting(name)}. Set {name} to use another.")


def free_port(wanted: int = 0) -> str:
    with socket.create_server(("127.0.0.1", wanted)) as listener:
        return str(listener.getsockname()[1])


def run(vocerod: str, running: ExitStack) -> None:
    parts: list[Part] = []

    def start(name: str, command: list[str], env: dict[str, str], ready_url: str) -> None:
        parts.append(part := Part(name, command, env))
        running.callback(part.stop)
        part.await_ready(ready_url)

    # What can be checked at once is checked before gigabytes are downloaded.
    context, threads = number("LOCAL_CONTEXT"), str(number("LOCAL_THREADS"))
    config, servers = path("LOCAL_CONFIG"), path("LOCAL_SERVERS")
    try:
        port = free_port(number("LOCAL_PORT"))
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot listen on port {setting('LOCAL_PORT')}: {error}\nSet LOCAL_PORT to use another.")
    model = fetch("LOCAL_MODEL", models.file)
    whisper = fetch("LOCAL_WHISPER", models.folder)
    voice = fetch("LOCAL_VOICE", models.voice)

    # Without a key, any page in the user's browser could use the model's server.
    model_port, model_key = free_port(), secrets.token_hex(24)
    model_url = f"http://127.0.0.1:{model_port}/v1"
    command = [str(HOME / "llama/bin/llama-server"), "--host", "127.0.0.1", "--port", model_port, "--no-webui", "--jinja"]
    command += ["--model", model, "--ctx-size", str(context), "--threads", threads]
    start("llama.cpp", command, {"LLAMA_API_KEY": model_key}, model_url + "/health")

    speech_port = free_port()
    command = [sys.executable, "-B", str(HERE / "speech.py"), "--port", speech_port, "--model-url", model_url]
    command += ["--whisper", whisper, "--voice", voice, "--language", setting("LOCAL_LANGUAGE"), "--threads", threads]
    env = {"OPENAI_API_KEY": model_key, "no_proxy": "127.0.0.1"}
    start("speech-to-speech", command, env, f"http://127.0.0.1:{speech_port}/v1/pool")

    url, key = f"http://127.0.0.1:{port}", secrets.token_hex(24)
    env = {
        "LOCAL_HOME": str(HOME),
        "LOCAL_PORT": port,
        "LOCAL_KEY": key,
        "LOCAL_MODEL_URL": model_url,
        "LOCAL_MODEL_KEY": model_key,
        "LOCAL_HISTORY_TOKENS": str(context // 2),
        "LOCAL_SPEECH_URL": f"ws://127.0.0.1:{speech_port}/v1/realtime",
        "LOCAL_SERVERS": servers,
    }
    start("vocerod", [vocerod, "serve", "--config", config], env, url + "/readyz")

    print(f"\nOpen {url} and sign in with the key {key}\nCtrl-C stops everything.", flush=True)
    while True:
        time.sleep(0.5)
        for part in parts:
            part.check()


def stop(*_: object) -> None:
    for kind in STOP_SIGNALS:
        signal.signal(kind, signal.SIG_IGN)  # a second Ctrl-C must not cut the clean-up short
    sys.exit(0)


if __name__ == "__main__":
    HOME.mkdir(parents=True, exist_ok=True)
    for kind in STOP_SIGNALS:
        signal.signal(kind, stop)
    with ExitStack() as running:
        run(sys.argv[1], running)
