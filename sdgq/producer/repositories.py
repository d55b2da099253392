"""Document repositories: fetched once, and kept in the cache with one folder for each commit in use."""

import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock

from sdgq import paths
from sdgq.errors import InputError
from sdgq.hashing import digest
from sdgq.producer.git import GitError, commit_of, git, without_credentials

_URL = re.compile(r"(https?|ssh|git|file)://[^\s-]\S*|(\w[\w.-]*@)?\w[\w.-]+:(?![:-]|//)\S+")
_WEB_PAGE = re.compile(r"(https?://[^/]+/.+?/.+?)(?:/-)?/(tree|blob|raw|commit)/([^/?#]+)/?([^?#]*).*")
_REVISION = re.compile(r"\w[\w./+@-]*")
_HASH = re.compile(r"[0-9a-fA-F]{7,64}")
_DEFAULT_BRANCH = "refs/sdgq/default"
# The last is a pattern so that a repository whose HEAD names no branch can still be fetched.
_EVERYTHING = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", f"+HEAD*:{_DEFAULT_BRANCH}*")


@dataclass(frozen=True)
class Remote:
    url: str
    revision: str
    """Empty for the default branch."""
    folder: str = ""
    """The folder that a web link pointed into."""

    @property
    def shown(self) -> str:
        return without_credentials(self.url) if _URL.fullmatch(self.url) else Path(self.url).name


def parse_remote(repo: str, commit: str, beside: Path) -> Remote:
    """Reads a file's `repo` and `commit`, refusing what git could take for an option or a command."""
    folder = ""
    if page := _WEB_PAGE.fullmatch(repo):
        repo, commit, folder = page[1], commit or page[3], unquote(page[4])
        folder = folder if page[2] == "tree" else folder.rpartition("/")[0]
    if commit and (not _REVISION.fullmatch(commit) or ".." in commit):
        raise InputError("`commit` is not a commit hash, a branch or a tag. Give one of those.")
    is_url = bool(_URL.fullmatch(repo))
    if not repo.isprintable() or (not is_url and (repo.startswith("-") or ":" in repo)):
        raise InputError("`repo` is not a git address. Give an https or ssh URL, or a local repository's path.")
    return Remote(repo if is_url else str((beside / repo).absolute()), commit, folder)


class Repositories:
    """Lives for one reading of the inputs, in which no repository is fetched twice."""

    def __init__(self) -> None:
        self._failures: dict[str, str] = {}
        """For each repository that was tried, why its fetch failed, or "" if it did not."""

    def checkout(self, remote: Remote, warn: Callable[[str], None]) -> Path:
        home = paths.cache() / "git" / digest(without_credentials(remote.url).rstrip("/"))
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / "lock"):
            store = home / "repository"
            try:
                git(home, "init", "--quiet", "--bare", store.name)
                commit = self._resolve(store, remote, warn)
                if not (home / commit).exists():
                    _extract(store, commit, home / commit)
            except GitError as error:
                reason = str(error).replace(remote.url, remote.shown)
                remedy = "Check that `git clone` of it works with no prompt, or give a local copy as --documents."
                raise InputError(f"cannot fetch {remote.shown}: {reason}. {remedy}") from error
        return home / commit

    def _resolve(self, store: Path, remote: Remote, warn: Callable[[str], None]) -> str:
        name = _DEFAULT_BRANCH if remote.revision in ("", "HEAD") else remote.revision.removeprefix("origin/")
        cached = commit_of(store, name)
        # A hash cannot move, as a branch or a tag can.
        if cached and _HASH.fullmatch(name) and cached.startswith(name.lower()):
            return cached
        if failure := self._fetch_once(store, remote.url):
            if not cached:
                raise GitError(failure)
            warn(f"cannot fetch {remote.shown}, so the cached commit {cached[:10]} is used.")
        if not (commit := commit_of(store, name) or _fetch_by_name(store, remote, name)):
            wanted = remote.revision or "HEAD"
            raise InputError(f"{remote.shown} has no commit, branch or tag `{wanted}`. Correct `commit`, or push it.")
        return commit

    def _fetch_once(self, store: Path, url: str) -> str:
        if url not in self._failures:
            try:
                _fetch(store, url, *_EVERYTHING)
                self._failures[url] = ""
            except GitError as error:
                self._failures[url] = str(error) or "git failed"
        return self._failures[url]


def _fetch_by_name(store: Path, remote: Remote, name: str) -> str | None:
    """A commit that no branch or tag leads to, such as that of a pull request."""
    with suppress(GitError):
        _fetch(store, remote.url, f"+{name}:refs/sdgq/{digest(name)}")
    return commit_of(store, name)


def _fetch(store: Path, url: str, *refspecs: str) -> None:
    # The URL is given each time and never saved, since it may hold a token.
    git(store, "--git-dir=.", "fetch", "--quiet", "--prune", "--no-write-fetch-head", "--", url, *refspecs)


def _extract(store: Path, commit: str, target: Path) -> None:
    """The folder appears whole or not at all."""
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        tree = Path(scratch, "tree")
        tree.mkdir()
        git(
            tree,
            f"--git-dir={store}",
            "--work-tree=.",
            "read-tree",
            "--reset",
            "-u",
            commit,
            index=Path(scratch, "index"),
        )
        tree.rename(target)
