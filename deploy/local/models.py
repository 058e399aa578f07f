"""Find each model on disk, or download it from Hugging Face."""

import threading
from pathlib import Path

from huggingface_hub import hf_hub_download, snapshot_download
from tqdm import tqdm

tqdm.set_lock(threading.RLock())  # its own lock starts a process that outlives this one


def file(name: str) -> str:
    """Return the path of a file, given as a path or as owner/repository/file."""
    if (path := Path(name).expanduser()).is_file():
        return str(path.absolute())
    parts = name.split("/", 2)
    if len(parts) < 3 or path.is_absolute():
        raise FileNotFoundError("it is neither a file nor of the form owner/repository/file")
    return str(hf_hub_download("/".join(parts[:2]), parts[2]))


def voice(name: str) -> str:
    """Return the path of a Piper voice, whose settings lie beside it."""
    path = file(name)
    file(name + ".json")
    return path


def folder(name: str) -> str:
    """Return the path of a Transformers model, given as a path or as owner/repository."""
    if (path := Path(name).expanduser()).is_dir():
        return str(path.absolute())
    return str(snapshot_download(name, allow_patterns=["*.json", "*.txt", "model*.safetensors"]))
