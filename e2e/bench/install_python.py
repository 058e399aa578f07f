"""Install conda-forge's Python of the given version in the given folder. This needs py-rattler, and no conda."""

import asyncio
import sys

import rattler


async def install(version: str, prefix: str) -> None:
    machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], [f"python {version}.*"], virtual_packages=machine)
    await rattler.install(packages, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
