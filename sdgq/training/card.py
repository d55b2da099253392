"""The model card."""

import yaml

from sdgq.collector.export.card import template
from sdgq.records import Columns


def render(facts: Columns) -> str:
    metadata = {"library_name": "transformers", "pipeline_tag": "text-generation", "tags": ["sdgq", "gguf"]}
    metadata |= {"base_model": facts["base"]} if "/" in facts["base"] else {}
    return f"---\n{yaml.safe_dump(metadata, sort_keys=False)}---\n\n{template(__package__).render(facts)}\n"
