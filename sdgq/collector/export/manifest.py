"""The facts about an output, for programs. The card and the report tell people the same facts."""

import shlex
from collections import Counter
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

from sdgq.collector.curate.step import Curation
from sdgq.collector.export.folder import FORMAT_VERSION
from sdgq.collector.inputs import RECIPE_FILE, RunSet, what_is_missing
from sdgq.collector.rejections import RejectionLog
from sdgq.collector.store import SPLITS, RowRef
from sdgq.config.options import SPLIT_BY, DatasetOptions
from sdgq.files.manifests import GENERATOR
from sdgq.hashing import digest
from sdgq.records import Columns, Usage, as_chunk
from sdgq.routing import Requirements, unmet_by_model
from sdgq.run_state import Outcome, StoredRun
from sdgq.text.facts import facts_in
from sdgq.text.language import language


def describe(inputs: RunSet, refs: list[RowRef], rejected: RejectionLog, curation: Curation) -> Columns:
    runs, options, store = list(inputs.runs.values()), curation.options, curation.store
    ours = [run for run in runs if not run.spec.outside]
    models = {model.fingerprint: model.model_dump() for run in runs for model in run.progress.models}
    splits = Counter(ref.split for ref in refs)
    leaves: dict[str, Columns] = {}
    for (leaf, test), count in Counter((ref.leaf.name, ref.is_test) for ref in refs).items():
        leaves.setdefault(leaf, {"train": 0, "test": 0})["test" if test else "train"] = count
    return {
        "format_version": FORMAT_VERSION,
        "generator": GENERATOR,
        "sdgq_version": version("sdgq"),
        "pipeline": ", ".join(dict.fromkeys(run.spec.pipeline for run in ours)),
        "seed": ours[0].spec.seed if ours else None,
        "models": list(models.values()),
        "partial": any(map(what_is_missing, runs)),
        "share_done": min(
            (run.progress.share_done(run.spec) for run in runs if run.progress.is_out_of_budget), default=1
        ),
        "inputs": [source.model_dump() for run in runs for source in run.spec.sources],
        "sensitive": [one.model_dump() | {"redacted": run.spec.redact} for run in runs for one in run.spec.sensitive],
        "attributions": {leaf.name: leaf.attribution for run in runs for leaf in run.spec.leaves if leaf.attribution},
        "runs": [_run(run) for run in ours],
        "options": {
            "format": options.format,
            "file_type": options.extension,
            "system_prompt": options.system_prompt,
            "test_size": options.test_size,
            "split_by": options.split_by,
            "exclude": _file(options.exclude),
            "decontaminate": _file(options.decontaminate),
            "embedding_model": options.embedding_model and Path(options.embedding_model).name,
        },
        "commands": _commands(ours, options, mixed=inputs.recipe is not None),
        "counts": {
            "rows": len(refs),
            "splits": {name: splits[name] for name in SPLITS if splits[name]},
            "leaves": leaves,
            "facts": sum(provenance.facts for provenance in store.provenances),
            "facts_asked": len({fact for ref in refs for fact in ref.facts}),
            "rejected": rejected.reasons.total(),
            "rejections": [
                {"stage": stage, "reason": reason, "count": count}
                for (stage, reason), count in rejected.reasons.most_common()
            ],
            "failed_jobs": sum(run.progress.failed for run in runs),
        },
        "conflicts": curation.conflicts,
        "checks": sorted(store.score_names),
        "tokens": sum((run.progress.usage for run in runs), Usage()).model_dump(),
        "notes": list(dict.fromkeys(note for run in runs for note in run.progress.notes)),
        "warnings": curation.warnings,
    }


def count_facts(outcome: Outcome) -> int:
    """A run of an earlier release cut its spans finer, and its rows have the numbers to show it."""
    unit, highest = as_chunk(outcome.unit), Counter[str]()
    for row in (row for result in outcome.results for row in result.rows):
        highest[row.span_id] = max(highest[row.span_id], row.fact)
    found = (len(facts_in(span, language(unit.language))) for span in unit.spans)
    return sum(map(max, found, (highest[digest(unit.text[span.start : span.end])] for span in unit.spans)))


def _run(run: StoredRun) -> Columns:
    spec = run.spec
    return {
        "id": run.progress.run,
        **spec.model_dump(include={"name", "pipeline", "seed", "deterministic"}),
        "jobs": run.progress.model_dump(include={"finished", "failed", "cancelled", "queued", "running"}),
        "stages": {
            kind: [block["name"] for block in pipeline.get("blocks", ())] for kind, pipeline in spec.pipelines.items()
        },
    }


def _file(path: Path | None) -> Columns | None:
    if path is None:
        return None
    return {"name": path.name, "sha256": sha256(path.read_bytes()).hexdigest() if path.is_file() else None}


def _arguments(run: StoredRun) -> list[str]:
    """The submit's own, and the model that did the work. An endpoint's address is not for publishing."""
    spec, words = run.spec, list(run.spec.command)
    others = Requirements(model=spec.model, not_models=() if spec.model else spec.stage_models())
    for model in [model for model in run.progress.models if not unmet_by_model(model, others)][:1]:
        words += [] if "--model" in words else ["--model", model.name]
        words += ["--ctx", str(model.context)] if model.context else []
        words += ["--endpoint-url", "URL"] if model.is_endpoint else []
    return words


def _commands(runs: list[StoredRun], options: DatasetOptions, mixed: bool) -> list[str]:
    flags = ["--partial"] if options.partial else []
    plain = DatasetOptions(test_size=0.0, split_by=SPLIT_BY[0])
    for name in ("format", "file_type", "system_prompt", "test_size", "split_by", "exclude", "decontaminate"):
        if (value := getattr(options, name)) != getattr(plain, name):
            flags += [f"--{name.replace('_', '-')}", value.name if isinstance(value, Path) else str(value)]
    if len(runs) == 1 and not mixed:
        return [shlex.join(["sdgq", "run", *_arguments(runs[0]), *flags, "-o", "dataset"])]
    folders = {f"part-{number}": run for number, run in enumerate(runs, 1)}
    steps = [["run", *_arguments(run), "-o", folder] for folder, run in folders.items()]
    steps.append(["collect", *(["--recipe", RECIPE_FILE] if mixed else folders), *flags, "-o", "dataset"])
    return [shlex.join(["sdgq", *step]) for step in steps]
