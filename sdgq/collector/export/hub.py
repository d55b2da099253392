"""Uploads an output folder's data and card. The rejections and the report stay on this machine."""

import logging
from pathlib import Path

from huggingface_hub import HfApi, get_token
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils._validators import validate_repo_id

from sdgq.errors import InputError, SdgqError

log = logging.getLogger(__name__)


def check(repo: str) -> None:
    try:
        validate_repo_id(repo)
    except HFValidationError as error:
        raise InputError(f"--push-to-hub is {repo!r}. Give a repository as owner/name.") from error
    if not get_token():
        raise InputError("--push-to-hub needs a token that can write. Run `hf auth login`, or set HF_TOKEN.")


def push(output: Path, repo: str, data_files: list[str], public: bool) -> None:
    api = HfApi()
    try:
        repo = api.create_repo(repo, repo_type="dataset", private=not public, exist_ok=True).repo_id
        is_private = api.dataset_info(repo).private
        if public and is_private:  # To open it would also publish all that it held before.
            log.warning("%s exists and stays private. To make it public, change its settings on the Hub.", repo)
        if not public and not is_private:
            raise SdgqError(f"{repo} is public already. Add --public, or name another repository")
        api.upload_folder(
            repo_id=repo,
            repo_type="dataset",
            folder_path=output,
            allow_patterns=["README.md", *data_files],
            delete_patterns=[f"{Path(name).parent}/{split}-*" for name in data_files for split in ("train", "test")],
            commit_message="Upload the dataset from sdgq",
        )
    # The client's errors have no base in common: some are its own, and some its HTTP library's.
    except Exception as error:
        raise SdgqError(
            f"The dataset is in {output}, but the upload failed: {error}. "
            "Check the token and the connection, then collect again."
        ) from error
