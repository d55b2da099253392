"""What a package needs to add a block type. docs/pipelines.md has an example."""

from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.job import Job

__all__ = ["Block", "Job"]
