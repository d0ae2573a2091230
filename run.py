"""Sets up a virtual environment and runs a job in it. It needs the Python that .python-version names.

    python3 run.py compare    SARSA beside DQN and PPO: a table and a plot
    python3 run.py test       the tests, which also need a C++ compiler

Further arguments go to the job. The environment is .venv, or the folder in SARSA_VENV.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VERSION = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
# Box2D comes as source, and does not declare the tools that build it.
BOX2D = [["setuptools", "swig"], ["--no-build-isolation", "box2d-py"]]
JOBS = {  # the arguments of each `pip install`, and then the command
    "compare": ([["--editable", "."]], ["sarsa_agent", "compare", "examples/compare.toml"]),
    "test": ([*BOX2D, ["--editable", ".[dev]"]], ["pytest", "-n", "auto", "--maxprocesses", "4"]),
}


def is_right_version(python: str | Path) -> bool:
    answer = subprocess.run([python, "--version"], capture_output=True, text=True)
    return answer.stdout.startswith(f"Python {VERSION}.")


def base_python() -> str:
    for python in (sys.executable, shutil.which(f"python{VERSION}")):
        if python and is_right_version(python):
            return python
    sys.exit(f"This needs Python {VERSION}. Install it, and run this again with it or with it on the PATH.")


def python_for(job: str) -> Path:
    folder = ROOT / os.environ.get("SARSA_VENV", ".venv")
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if python.exists() and not is_right_version(python):
        sys.exit(f"{folder} was not made by Python {VERSION}. Delete it, or name another in SARSA_VENV.")
    stamp, wanted = folder / f"installed-{job}", (ROOT / "pyproject.toml").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != wanted:
        subprocess.run([base_python(), "-m", "venv", folder], check=True)
        print(f"Installing into {folder}. The first time takes some minutes.", flush=True)
        with_tools = os.environ | {"PATH": os.pathsep.join([str(python.parent), *os.get_exec_path()])}
        for arguments in JOBS[job][0]:
            command = [python, "-m", "pip", "install", "--quiet", *arguments]
            subprocess.run(command, cwd=ROOT, env=with_tools, check=True)
        stamp.write_bytes(wanted)
    return python


def main() -> int:
    job, *rest = sys.argv[1:] or [""]
    if job not in JOBS:
        sys.exit(__doc__)
    try:
        return subprocess.call([python_for(job), "-m", *JOBS[job][1], *rest], cwd=ROOT)
    except subprocess.CalledProcessError:
        sys.exit("The set-up failed. Its messages above give the cause; then run this again.")


if __name__ == "__main__":
    sys.exit(main())
