"""One taxonomy file: knowledge of any version, or a skill."""

from dataclasses import dataclass
from pathlib import Path

from sdgq.errors import InputError
from sdgq.files.text import MB, read_text
from sdgq.files.yaml import YamlMapping, load_yaml
from sdgq.producer.fields import known_keys, text_of
from sdgq.producer.patterns import is_inside, pattern_parts
from sdgq.producer.report import Report
from sdgq.producer.repositories import Remote, parse_remote
from sdgq.producer.seeds import knowledge_seeds, read_examples, skill_seeds
from sdgq.records import Leaf, LeafKind, Seed

_KEYS = ("version", "created_by", "domain", "task_description", "document_outline", "seed_examples", "document")
_VERSIONS = ("", "1", "2", "3")


@dataclass(frozen=True)
class DocumentSpec:
    """A knowledge file's `document` section."""

    patterns: tuple[str, ...]
    remote: Remote | None
    repo_line: int
    patterns_line: int


@dataclass(frozen=True)
class TaxonomyFile:
    leaves: tuple[Leaf, ...] = ()
    """Two where a skill has seeds with and without a context. None where the file has errors."""
    document: DocumentSpec | None = None


def read_taxonomy_file(path: Path, name: str, report: Report) -> TaxonomyFile:
    content = load_yaml(path)
    if content is None:
        report.warn("is empty, so it is skipped. Add `seed_examples`.")
        return TaxonomyFile()
    if not isinstance(content, YamlMapping):
        raise InputError.at(path, "is not a mapping. Its top level needs keys such as `seed_examples:`.", 1)
    errors_before = len(report.errors)
    file = known_keys(content, _KEYS, report)
    if (version := text_of(file, "version", report)) not in _VERSIONS:
        report.warn(f"version {version} is unknown, so the file is read by its keys.", file.line_of("version"))
    examples = read_examples(file, report)
    is_knowledge = file.get("document") is not None or any("questions_and_answers" in e for e in examples)
    leaf = Leaf(
        name=name,
        kind="knowledge",
        description=text_of(file, "document_outline", report) or text_of(file, "task_description", report),
        domain=text_of(file, "domain", report),
        seeds=knowledge_seeds(examples, report) if is_knowledge else skill_seeds(examples, report),
        attribution=_attribution(path, report),
    )
    document = _document(file, path.parent, report)
    if len(report.errors) > errors_before:
        return TaxonomyFile()
    return TaxonomyFile((leaf,), document) if is_knowledge else TaxonomyFile(_skills(leaf, file, report))


def _skills(leaf: Leaf, file: YamlMapping, report: Report) -> tuple[Leaf, ...]:
    line = file.line_of("seed_examples")
    if not leaf.seeds:
        report.error("no example is short enough for a prompt. Shorten at least one.", line)
    if not leaf.description:
        report.warn(
            "`task_description` is empty. One sentence there keeps new tasks on topic.",
            file.line_of("task_description"),
        )
    if leaf.name.startswith("knowledge/"):
        report.warn("has no `document`, so it is read as a skill, though it is under knowledge/.", file.line)
    by_kind: dict[LeafKind, list[Seed]] = {}
    for seed in leaf.seeds:
        by_kind.setdefault("grounded_skill" if seed.context else "freeform_skill", []).append(seed)
    if len(by_kind) > 1:
        report.warn("only some examples have a `context`, so the file is read as two skills.", line)
    names = {kind: f"{leaf.name}/{kind.removesuffix('_skill')}" if len(by_kind) > 1 else leaf.name for kind in by_kind}
    return tuple(
        leaf.model_copy(update={"name": names[kind], "kind": kind, "seeds": tuple(seeds)})
        for kind, seeds in by_kind.items()
    )


def _document(file: YamlMapping, folder: Path, report: Report) -> DocumentSpec | None:
    if file.get("document") is None:
        return None
    if not isinstance(file["document"], YamlMapping):
        report.error("`document` is not a mapping. Put `patterns:` under it, indented.", file.line_of("document"))
        return None
    section = known_keys(file["document"], ("repo", "commit", "patterns"), report)
    remote = None
    if repo := text_of(section, "repo", report):
        with report.catching(section.line_of("repo")):
            remote = parse_remote(repo, text_of(section, "commit", report), folder)
    return DocumentSpec(_patterns(section, report), remote, section.line_of("repo"), section.line_of("patterns"))


def _patterns(section: YamlMapping, report: Report) -> tuple[str, ...]:
    line = section.line_of("patterns")
    value = section.get("patterns")
    listed = [item for item in (value if isinstance(value, list) else [value]) if item]
    patterns = tuple(item.strip() for item in listed if isinstance(item, str))
    if not patterns or len(patterns) < len(listed):
        report.error('`patterns` must list the documents, as in `patterns: ["*.md"]`.', line)
    for pattern in patterns:
        with report.catching(line):
            pattern_parts(pattern)
    return patterns


def _attribution(path: Path, report: Report) -> str:
    """The text goes into the dataset's card, so a link to a file elsewhere is not followed."""
    beside = path.with_name("attribution.txt")
    if not (beside.is_file() and is_inside(beside, path.parent)):
        return ""
    try:
        return read_text(beside, MB).strip()
    except InputError as error:
        report.warn(f"the attribution.txt beside it {error.problems[0].message}")
        return ""
