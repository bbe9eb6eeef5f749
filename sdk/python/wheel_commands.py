"""The steps that setuptools lacks for toolcell's wheel. pyproject.toml names them."""

import subprocess
import sysconfig
from pathlib import Path

from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

HAS_PROGRAMS = sysconfig.get_platform() == "linux-x86_64"
"""Elsewhere the package is installed without them, and is used with `Host(command=...)`."""


class BuildWithPrograms(build_py):
    def run(self) -> None:
        super().run()
        if HAS_PROGRAMS and not self.editable_mode:
            bundle = Path(__file__).parents[1] / "bundle-programs"
            subprocess.run([bundle, Path(self.build_lib, "toolcell", "native")], check=True)


class PlatformWheel(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        # The programs need glibc 2.28, the sysroot of packages.txt, and know nothing of Python.
        return "py3", "none", "manylinux_2_28_x86_64" if HAS_PROGRAMS else "any"
