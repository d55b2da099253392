"""Opens the runs, earlier outputs and outside datasets that the command line and the recipe name."""

import logging
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sdgq.collector import archive, origin, renamed, verdicts
from sdgq.collector.curate import recipe
from sdgq.collector.curate.recipe import Recipe, RecipePart
from sdgq.collector.export.folder import check_unedited, read_manifest
from sdgq.collector.external import open_external
from sdgq.collector.origin import Origin
from sdgq.config.options import SPLIT_BY, DatasetOptions
from sdgq.errors import InputError, SdgqError
from sdgq.planning.outdated import why_outdated
from sdgq.run_state import Outcome, StoredRun
from sdgq.sensitive import originals

log = logging.getLogger(__name__)

RECIPE_FILE = "recipe.yaml"


@dataclass
class RunSet:
    recipe: Recipe | None
    runs: dict[str, StoredRun] = field(default_factory=dict)
    part_runs: list[list[str]] = field(default_factory=list)
    """For each part of the recipe, the ids of the runs that it draws on."""
    removed: set[str] = field(default_factory=set)
    paraphrases: set[str] = field(default_factory=set)
    folders: list[Path] = field(default_factory=list)
    system_prompts: dict[str, str | None] = field(default_factory=dict)
    """For each run that comes from a folder, that folder's."""
    splits: dict[Path, tuple[float, str]] = field(default_factory=dict)
    """For each folder that has test rows, its --test-size and --split-by."""
    origin: Origin = field(default_factory=Origin)
    renamed: dict[str, str] = field(default_factory=dict)

    def add(self, source: StoredRun | Path) -> list[str]:
        runs = [source] if isinstance(source, StoredRun) else self._open_folder(source)
        for run in runs:
            self.runs.setdefault(run.progress.run, run)
        return [run.progress.run for run in runs]

    def save(self, draft: Path, output: Path) -> None:
        """All that a remix needs. Each part of the recipe is pointed at the folder's own copy of its rows."""
        archive.write_index(draft, list(self.runs.values()), self.removed, self.paraphrases)
        renamed.write(draft, self.renamed)
        self.origin.save(draft / origin.FILE, output)
        if inherited := verdicts.latest(self.inherited_verdicts(output), self.renamed):
            lines = "".join(f"{verdict.line()}\n" for verdict in inherited.values())
            (draft / verdicts.INHERITED).write_text(lines, encoding="utf-8")
        if self.recipe:
            (draft / RECIPE_FILE).write_text(self.recipe.dump(self.part_runs), encoding="utf-8")

    def inherited_verdicts(self, output: Path) -> list[verdicts.Verdict]:
        """Those of the folders that are read, but for the output's own file, which stays the user's to change."""
        found = []
        for one in self.folders:
            found += verdicts.read(one / verdicts.INHERITED) if one.resolve() == output else verdicts.of_folder(one)
        return found

    def follow_old_ids(self, output: Path, named: Collection[str]) -> None:
        """Fills `renamed`, for the ids that are `named` and those that the folders have removed."""
        folders, runs, ids = [*self.folders, output], list(self.runs.values()), {*named, *self.removed}
        self.renamed = {old: new for folder in folders for old, new in renamed.read(folder).items()}
        self.renamed |= renamed.find(runs, ids)
        if (manifest := read_manifest(output)) and manifest["format_version"] < 3:
            with suppress(InputError):  # Its table may have been edited since. If its runs are lost, ours must do.
                self.renamed |= renamed.find(archive.read(output)[0], ids)
        self.removed = {self.renamed.get(id, id) for id in self.removed}

    def inherit(self, options: DatasetOptions) -> DatasetOptions:
        """What the options leave open is as the folders had it."""
        sizes, ways = {size for size, _ in self.splits.values()}, {by for _, by in self.splits.values()}
        # Sides come from a hash, so the largest share holds out all that the smaller ones did.
        size = max(sizes, default=0.0) if options.test_size is None else options.test_size
        if size and len(ways) > 1 and not options.split_by:
            each = ", ".join(f"{folder} by {by}" for folder, (_, by) in self.splits.items())
            raise InputError(f"These outputs were split in different ways: {each}. Choose one with --split-by.")
        split_by = options.split_by or (ways.pop() if size and ways else SPLIT_BY[0])
        return self._with_system_prompt(replace(options, test_size=size, split_by=split_by))

    def _with_system_prompt(self, options: DatasetOptions) -> DatasetOptions:
        """A remix keeps its folders' system prompt, unless that would put it before rows that never had it."""
        earlier = {self.system_prompts.get(run) for run in self.runs}
        if options.system_prompt is not None or not any(earlier):
            return options
        if len(earlier) > 1:
            log.warning("These inputs had different system prompts, so none is used. Give one with --system-prompt.")
        return replace(options, system_prompt=earlier.pop() if len(earlier) == 1 else None)

    def _open_folder(self, folder: Path) -> list[StoredRun]:
        runs, removed, paraphrases = archive.read(folder)
        check_unedited(folder)
        self.paraphrases.update(paraphrases)
        self.removed.update(removed)
        self.folders.append(folder)
        manifest = read_manifest(folder) or {}
        before = manifest["options"]
        self.system_prompts |= {run.progress.run: before["system_prompt"] or None for run in runs}
        if "test" in manifest["counts"]["splits"]:
            self.splits[folder] = (before["test_size"], before["split_by"])
        return runs


def open_inputs(
    sources: Sequence[StoredRun | Path], options: DatasetOptions, open_run: Callable[[str], StoredRun]
) -> RunSet:
    path = options.recipe or _own_recipe(sources)
    inputs = RunSet(recipe.read(path) if path else None)
    given = list(dict.fromkeys(run for source in sources for run in inputs.add(source)))
    if inputs.recipe:
        inputs.part_runs = [_runs_of(part, inputs, given, open_run) for part in inputs.recipe.parts]
    if not inputs.runs:
        raise InputError("There is nothing to collect. Name a run, an earlier output folder or a --recipe.")
    inputs.origin = _origin(sources, inputs) | origin.of_recipe(options.recipe)
    for run in inputs.runs.values():
        if (lack := what_is_missing(run)) and not options.partial:
            raise SdgqError(
                why_outdated(run.progress.run, run.spec)
                or f"Run {run.progress.run} is unfinished: {lack}. Finish it "
                "(`sdgq collect --wait` while a worker runs, `sdgq retry` for cancelled jobs), "
                "or add --partial to export what there is."
            )
    inputs.runs = {name: originals.put_back(_within_budget(run), options.partial) for name, run in inputs.runs.items()}
    return inputs


def locate(part: RecipePart, recipe_path: Path) -> str:
    """A part's path is relative to the recipe. What is not there and has no suffix may be a Hub id."""
    assert part.path
    path = recipe_path.parent / Path(part.path).expanduser()
    return str(path) if path.exists() or path.suffix else part.path


def what_is_missing(run: StoredRun) -> str:
    progress = run.progress
    if progress.is_out_of_budget:
        return ""
    counts = {"queued": progress.queued, "running": progress.running, "cancelled": progress.cancelled}
    lacks = [f"{count} of {progress.jobs} jobs {state}" for state, count in counts.items() if count]
    if not progress.submitted:
        lacks.append("not all of its jobs were submitted")
    if progress.planning:
        lacks.append("--rows may call for more jobs")
    if lacks and progress.stopped:
        lacks.append(f"it was stopped because: {progress.stopped}")
    return ", ".join(lacks)


def _within_budget(run: StoredRun) -> StoredRun:
    """The jobs that a budget left undone are no loss."""

    def whole(outcome: Outcome) -> Outcome:
        return replace(outcome, missing=tuple(one for one in outcome.missing if one.state == "failed"))

    return replace(run, outcomes=lambda: map(whole, run.outcomes())) if run.progress.is_out_of_budget else run


def _origin(sources: Sequence[StoredRun | Path], inputs: RunSet) -> Origin:
    """What a recipe names is its content, which may be edited: it adds names, and no paths that must stay."""
    found, specs = Origin(), [run.spec for run in inputs.runs.values()]
    for spec in [spec for spec in specs if not spec.outside] or specs:
        found |= Origin(names=origin.of_run(spec).names)
    for source in sources:
        found |= origin.of_run(source.spec) if isinstance(source, StoredRun) else origin.of_folder(source) or Origin()
    return found


def _own_recipe(sources: Sequence[StoredRun | Path]) -> Path | None:
    """An earlier output, collected alone, keeps its mix."""
    match sources:
        case [Path() as folder] if RECIPE_FILE in (read_manifest(folder) or {}).get("files", ()):
            return folder / RECIPE_FILE
    return None


def _runs_of(part: RecipePart, inputs: RunSet, given: list[str], open_run: Callable[[str], StoredRun]) -> list[str]:
    assert inputs.recipe
    path, wanted = inputs.recipe.path, (part.run or "").split()
    if part.path:
        name = locate(part, path)
        found = inputs.add(Path(name) if read_manifest(Path(name)) else open_external(name))
        runs = [run for run in found if not wanted or run in wanted]
    else:
        runs = [run for name in wanted for run in inputs.add(inputs.runs.get(name) or open_run(name))] or given
    if not runs:
        raise InputError.at(path, "finds no run. Correct `run`, or name one on the command line.", part.line)
    leaves = sorted({leaf.name for run in runs for leaf in inputs.runs[run].spec.leaves})
    if not any(part.takes(leaf) for leaf in leaves):
        raise InputError.at(path, f"finds no leaf `{part.leaf}`. Use one of: {', '.join(leaves)}.", part.line)
    return runs
