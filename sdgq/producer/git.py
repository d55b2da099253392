"""Runs git with the user's own set-up, but never a prompt, and never an argument that a file could abuse."""

import os
import re
import signal
import subprocess
from pathlib import Path

from sdgq.errors import InputError

TIMEOUT_SECONDS = 900

_SETTINGS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    # Remote helpers such as ext:: run commands.
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_LFS_SKIP_SMUDGE": "1",
}
# Inside a git hook these point at the user's own repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
_CREDENTIALS = re.compile(r"(?<=://)\S*@|\?[^\s'\"]*=[^\s'\"]*")


class GitError(InputError):
    """Git's own reason for failing, with no credentials in it."""


def without_credentials(text: str) -> str:
    return _CREDENTIALS.sub("", text)


def git(folder: Path, *arguments: str, index: Path | None = None) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED} | _SETTINGS
    if index:
        environment["GIT_INDEX_FILE"] = str(index)
    try:
        # A session of its own has no terminal, so ssh fails where it would have asked a question.
        process = subprocess.Popen(
            ["git", "-C", str(folder), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise GitError("git is not installed") from None
    output, complaint = _wait(process)
    if process.returncode:
        reason = complaint.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise GitError(without_credentials(reason).rstrip("."))
    return os.fsdecode(output)


def _wait(process: "subprocess.Popen[bytes]") -> tuple[bytes, bytes]:
    with process:
        try:
            return process.communicate(timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise GitError(f"git did not finish in {TIMEOUT_SECONDS // 60} minutes") from None
        finally:
            # Ctrl-C does not reach another session.
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)


def commit_of(folder: Path, revision: str) -> str | None:
    try:
        return git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}").strip()
    except GitError:
        return None


def changed_files(folder: Path, base: str) -> set[Path]:
    """The files under `folder` that are new or changed since the work branched from `base`."""
    if not (commit := commit_of(folder, base)):
        remedy = "Name a branch, tag or commit of the taxonomy's git repository, or `empty` for every leaf."
        raise InputError.at(folder, f"has no revision `{base}` for --taxonomy-base. {remedy}")
    try:
        fork = git(folder, "merge-base", commit, "HEAD").strip()
    except GitError:
        fork = commit
    changed = git(folder, "diff", "--name-only", "--relative", "--diff-filter=d", "-z", fork, "--")
    untracked = git(folder, "ls-files", "--others", "--exclude-standard", "-z")
    return {folder / name for name in (changed + untracked).split("\0") if name}
