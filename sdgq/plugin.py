"""What a package needs to add a type of block or of row. docs/plugins.md has examples."""

from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.job import Job, Reject
from sdgq.pipeline.prompt import Prompt
from sdgq.row_types.base import RowType
from sdgq.teachers.protocol import Constraint, Message, Request, Sampling

__all__ = ["Block", "Constraint", "Job", "Message", "Prompt", "Reject", "Request", "RowType", "Sampling"]
