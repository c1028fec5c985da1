"""Rewrites the list of jars that make up the local Neo4j. Needs Maven; users of the list do not.

Change a version below, then: uv run python scripts/pin_jars.py
"""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

JAR_LIST = Path(__file__).parents[1] / "app" / "simgraph" / "localdb" / "jars.txt"
GDS_PARTS = ["proc", "proc-sysinfo", "opengds-extension", "open-model-catalog", "open-write-services"]
ROOTS = [
    ("org.neo4j", "neo4j", "5.26.30"),
    ("org.neo4j.client", "neo4j-browser", "5.24.0"),
    *(("org.neo4j.gds", part, "2.13.9") for part in GDS_PARTS),
]


def pom() -> str:
    dependencies = "".join(
        f"<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId>"
        f"<version>{version}</version></dependency>"
        for group, name, version in ROOTS
    )
    return (
        "<project><modelVersion>4.0.0</modelVersion><groupId>simgraph</groupId><artifactId>server</artifactId>"
        f"<version>0</version><dependencies>{dependencies}</dependencies></project>"
    )


def resolve(maven: str, folder: Path) -> Path:
    """Copies every run-time jar into a folder that is laid out like a Maven repository."""
    (folder / "pom.xml").write_text(pom())
    flags = ["--batch-mode", "--quiet", "--strict-checksums", "-Dmaven.artifact.threads=8"]
    goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-Dmdep.useRepositoryLayout=true"]
    subprocess.run([maven, *flags, *goal], cwd=folder, check=True)
    return folder / "target" / "dependency"


def pin(jar: Path, repository: Path) -> str:
    content = jar.read_bytes()
    return f"{jar.relative_to(repository).as_posix()} {len(content)} {hashlib.sha256(content).hexdigest()}\n"


def main() -> None:
    maven = shutil.which("mvn") or sys.exit("Install Maven first: mvn is not on the PATH.")
    with tempfile.TemporaryDirectory() as folder:
        repository = resolve(maven, Path(folder))
        lines = sorted(pin(jar, repository) for jar in repository.rglob("*.jar"))
    JAR_LIST.write_text("".join(lines), newline="\n")
    print(f"Pinned {len(lines)} jars in {JAR_LIST}")


if __name__ == "__main__":
    main()
