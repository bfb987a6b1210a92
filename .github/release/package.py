"""Builds the archives, npm packages and checksums of a release.

    package.py BINARIES_DIRECTORY OUTPUT_DIRECTORY

BINARIES_DIRECTORY has one subdirectory per Rust target, which contains its binary.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
PROJECT_ROOT = SCRIPT_DIRECTORY.parents[1]
CRATE_METADATA = tomllib.loads((PROJECT_ROOT / "Cargo.toml").read_text())["package"]
# npm's `os` and `cpu` values for the components of a Rust target triple.
NPM_OS_NAMES = {"linux": "linux", "apple": "darwin", "windows": "win32"}
NPM_CPU_NAMES = {"x86_64": "x64", "aarch64": "arm64"}


def build_npm_package(
    output_directory: Path, files: dict[str, Path], **manifest_fields: object
) -> None:
    """Run `npm pack`. `files` maps each name in the package to its source path."""
    manifest = {
        key: CRATE_METADATA[key] for key in ("version", "description", "license")
    }
    manifest["engines"] = {"node": ">=26"}
    manifest |= manifest_fields
    with tempfile.TemporaryDirectory() as package_directory:
        for name, source_path in files.items():
            shutil.copy(source_path, Path(package_directory, name))
        shutil.copy(PROJECT_ROOT / "LICENSE", package_directory)
        Path(package_directory, "package.json").write_text(
            json.dumps(manifest, indent=2)
        )
        command = [
            "npm",
            "pack",
            "--silent",
            "--pack-destination",
            str(output_directory),
        ]
        subprocess.run(command, cwd=package_directory, check=True)


def package_target(target_directory: Path, output_directory: Path) -> str:
    """Build one target's archive and npm package, and return the npm package's name."""
    target_triple = target_directory.name
    (binary_path,) = target_directory.glob("harness*")
    # Workflow artifacts do not preserve file permissions.
    binary_path.chmod(0o755)
    archive_path = output_directory / f"harness-{target_triple}.tar.gz"
    with tarfile.open(archive_path, "w:gz", compresslevel=6) as archive:
        archive.add(binary_path, binary_path.name)
        archive.add(PROJECT_ROOT / "LICENSE", "LICENSE")
    architecture, *components = target_triple.split("-")
    os_name = next(NPM_OS_NAMES[name] for name in components if name in NPM_OS_NAMES)
    cpu_name = NPM_CPU_NAMES[architecture]
    package_name = f"{CRATE_METADATA['name']}-{os_name}-{cpu_name}"
    build_npm_package(
        output_directory,
        {binary_path.name: binary_path},
        name=package_name,
        os=[os_name],
        cpu=[cpu_name],
    )
    return package_name


def write_checksums(output_directory: Path) -> None:
    checksum_path = output_directory / "SHA256SUMS"
    lines = []
    for path in sorted(output_directory.iterdir()):
        if path != checksum_path:
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            lines.append(f"{digest}  {path.name}\n")
    checksum_path.write_text("".join(lines))


def main(binaries_directory: Path, output_directory: Path) -> None:
    output_directory.mkdir(parents=True, exist_ok=True)
    platform_packages = []
    for target_directory in sorted(binaries_directory.iterdir()):
        platform_packages.append(package_target(target_directory, output_directory))
    build_npm_package(
        output_directory,
        {
            "harness": SCRIPT_DIRECTORY / "launcher.js",
            "README.md": PROJECT_ROOT / "README.md",
        },
        name=CRATE_METADATA["name"],
        bin={"harness": "harness"},
        scripts={"postinstall": "node harness --link"},
        optionalDependencies=dict.fromkeys(
            platform_packages, CRATE_METADATA["version"]
        ),
    )
    write_checksums(output_directory)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
