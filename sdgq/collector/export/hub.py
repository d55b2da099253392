"""Uploads an output folder's rows and card. The rejections and the report stay on this machine."""

import logging
import re
from pathlib import Path

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils._validators import validate_repo_id

from sdgq.collector.export.files import Configuration
from sdgq.config.options import DatasetOptions
from sdgq.errors import InputError, SdgqError
from sdgq.files.manifests import GENERATOR

log = logging.getLogger(__name__)

_OUR_DATA = re.compile(r"[^/]+/(train|validation|test)-00000-of-00001\.\w+|(train|valid|test)\.jsonl")
_PASSAGES = "text"


def check(repo: str) -> None:
    try:
        validate_repo_id(repo)
    except HFValidationError as error:
        raise InputError(f"--push-to-hub is {repo!r}. Give a repository as owner/name.") from error
    if not get_token():
        raise InputError("--push-to-hub needs a token that can write. Run `hf auth login`, or set HF_TOKEN.")


def to_upload(configurations: list[Configuration], options: DatasetOptions) -> list[Configuration]:
    return [one for one in configurations if one.name != _PASSAGES or options.push_text]


def push(output: Path, card: str, configurations: list[Configuration], options: DatasetOptions) -> None:
    """`card` names only the configurations that go up, or the Hub would look for the others."""
    assert options.push_to_hub
    api, chosen = HfApi(), to_upload(configurations, options)
    names = [name for one in chosen for name in one.files.values()]
    log.info("%s", _what_goes_up(names, chosen, len(chosen) < len(configurations), options))
    try:
        repo = _repository(api, options.push_to_hub, options)
        earlier = filter(_OUR_DATA.fullmatch, api.list_repo_files(repo, repo_type="dataset"))
        operations: list[CommitOperation] = [
            *(CommitOperationDelete(name) for name in earlier if name not in names),
            *(CommitOperationAdd(name, output / name) for name in names),
            CommitOperationAdd("README.md", card.encode()),
        ]
        api.create_commit(repo, operations, commit_message="Upload the dataset from sdgq", repo_type="dataset")
    # The client's errors have no base in common: some are its own, and some its HTTP library's.
    except Exception as error:
        remedy = "" if isinstance(error, SdgqError) else " Check the token and the connection, then collect again."
        raise SdgqError(f"The dataset is in {output}, but the upload failed: {error}.{remedy}") from error


def _what_goes_up(names: list[str], chosen: list[Configuration], keeps_text: bool, options: DatasetOptions) -> str:
    said = [f"Uploading to {options.push_to_hub}: {', '.join(['README.md', *names])}."]
    columns = dict.fromkeys(column for one in chosen for column in one.schema.names)
    said.append(f"Their columns: {', '.join(columns)}.")
    if "context" in columns:
        said.append("`context` has the passage of the source that each row was made from.")
    if keeps_text:
        said.append(f"{_PASSAGES}/, the documents' own text, stays here; --push-text uploads it.")
    return " ".join(said)


def _repository(api: HfApi, name: str, options: DatasetOptions) -> str:
    repo = api.create_repo(name, repo_type="dataset", private=not options.public, exist_ok=True).repo_id
    info = api.dataset_info(repo)
    if not options.public and not info.private:
        raise SdgqError(f"{repo} is public already. Add --public, or name another repository")
    # A repository that was made on the Hub's page has a card, and no data.
    has_data = {file.rfilename for file in info.siblings or ()} - {".gitattributes", "README.md"}
    if has_data and GENERATOR not in (info.tags or ()) and not options.overwrite:
        raise SdgqError(f"{repo} has a dataset that sdgq did not upload. Add --overwrite, or name another repository")
    if options.public and info.private:  # To open it would also publish all that it held before.
        log.warning("%s exists and stays private. To make it public, change its settings on the Hub.", repo)
    return repo
