"""Install the stack's programs and libraries in the folder that is given.

This runs on the system's Python with only py-rattler, conda's resolver as a
library, so that nobody needs conda itself.
"""

import asyncio
import subprocess
import sys
from pathlib import Path

import rattler

HERE = Path(__file__).parent

# Two environments, because the two need different versions of MKL.
LLAMA = ["llama.cpp ==9222"]
# The stack has a Python of its own, as onnxruntime has no build for 3.15.
PYTHON = [f"python {(HERE / '.python-version').read_text().strip()}.*", "uv >=0.12"]
if sys.platform == "linux":
    # On Linux, pip's PyTorch comes with gigabytes of CUDA.
    PYTHON.append("pytorch 2.10.* cpu*")


async def install_programs(specs: list[str], prefix: Path) -> None:
    machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], specs, virtual_packages=machine)
    await rattler.install(packages, prefix, show_progress=True)


def install_libraries(prefix: Path) -> None:
    command = [f"{prefix}/bin/uv", "pip", "install", "--system-certs", "--python", f"{prefix}/bin/python"]
    subprocess.run([*command, "-r", "requirements.txt", "--overrides", "overrides.txt"], cwd=HERE, check=True)


if __name__ == "__main__":
    home = Path(sys.argv[1]).absolute()
    print(f"Installing llama.cpp, speech-to-speech and Piper in {home}", flush=True)
    asyncio.run(install_programs(LLAMA, home / "llama"))
    asyncio.run(install_programs(PYTHON, home / "env"))
    install_libraries(home / "env")
