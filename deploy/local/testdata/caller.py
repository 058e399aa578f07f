"""A caller's mouth and ears. Each line of JSON in gets one out; audio is base64 PCM at 24 kHz."""

import base64
import json
import sys
from pathlib import Path

import numpy as np
import soxr
from piper_tts import PiperVoice, SynthesisConfig
from transformers import pipeline

RATE = 24000

folder = Path(sys.argv[1])
voice = PiperVoice.load(folder / "voice.onnx")
steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)  # the same words sound the same each time
whisper = pipeline("automatic-speech-recognition", str(folder / "whisper"), device="cpu")

for line in sys.stdin:
    request = json.loads(line)
    if "say" in request:
        samples = np.concatenate([s.audio_int16_array for s in voice.synthesize(request["say"], steady)])
        reply = base64.b64encode(soxr.resample(samples, voice.config.sample_rate, RATE).tobytes()).decode()
    else:
        samples = np.frombuffer(base64.b64decode(request["hear"]), np.int16).astype(np.float32) / 32768
        reply = whisper(soxr.resample(samples, RATE, 16000), generate_kwargs={"language": "en", "num_beams": 1})["text"]
    print(json.dumps(reply), flush=True)
