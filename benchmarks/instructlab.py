"""sdgq beside instructlab-sdg, which is installed in an environment of its own: python -m benchmarks.instructlab"""

import json
import re
import subprocess
import time
import urllib.request
from pathlib import Path

import click

from benchmarks.systems import serving
from sdgq.api.plan import make_plan
from sdgq.broker.local import LocalServer
from sdgq.broker.reading import Reader
from sdgq.config.options import PlanOptions
from sdgq.hashing import digest, fraction
from sdgq.pipeline.load import FILE_NAMES
from sdgq.planning.inputs import input_of
from sdgq.row_types.chat import pair_of
from tests.support.endpoint import ScriptedEndpoint, prompt_of
from tests.support.processes import COMMAND, EXAMPLES, TEST_MODEL, own_home

SKILL = "task_description: Name opposites.\nseed_examples:\n" + "".join(
    f"  - {{question: 'What is the opposite of {word}?', answer: Not {word}.CONTEXT{word}}}\n" for word in range(30)
)
python_option = click.option("--python", required=True, help="The Python of the environment that has instructlab-sdg.")


@click.group()
@click.pass_context
def main(context):
    context.obj = context.with_resource(own_home())


def pipelines_of(python):
    purelib = subprocess.check_output(
        [python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"], text=True
    )
    return Path(purelib.strip(), "instructlab/sdg/pipelines")


def task_for(path, folder, **peer):
    """The same input rows as sdgq gives this pipeline."""
    plan = make_plan(PlanOptions([path], pipeline=str(folder)))
    [leaf] = plan.spec.leaves
    rows = [row for unit in plan.units() for row in input_of(plan.pipelines[leaf.kind]).unit_rows(leaf, unit)]
    rows = [{name: value for name, value in row.items() if name not in ("seeds", "title")} for row in rows]
    return {"file": str(folder / f"{FILE_NAMES[leaf.kind]}.yaml"), "rows": rows} | peer


def run_peer(python, sdgq, tasks):
    given, made = sdgq.write("tasks.json", json.dumps(tasks)), sdgq.folder / "made.json"
    subprocess.run([python, "-P", Path(__file__).with_name("instructlab_peer.py"), given, made], check=True)
    return json.loads(made.read_text())


def tagged_reply(body):
    """A reply with every tag that those pipelines read. It depends on the prompt alone. Some verdicts fail."""
    prompt = " ".join(prompt_of(body).split())
    mark, passes = digest(prompt, length=6), fraction(prompt) < 0.8
    score = (1, 2)[fraction(prompt, "score") < 0.5] if passes else 0
    tags = {"Answer": "YES" if passes else "NO", "Score": score, "Rating": int(passes), "Question": f"What is {mark}?"}
    tags |= dict.fromkeys(("Explanation", "Feedback", "Evaluation", "Context", "Response"), f"Text {mark}.")
    pairs = "".join(f"[QUESTION] Who is {mark}-{n}? [ANSWER] Nobody {n}. [END]\n" for n in range(2))
    return "".join(f"[Start of {tag}]{value}[End of {tag}]\n" for tag, value in tags.items()) + pairs


@main.command()
@python_option
@click.pass_obj
def same_rows(sdgq, python):
    """Run its three pipeline folders, unchanged, in both programs against one scripted endpoint."""
    inputs = [EXAMPLES / "knowledge.yaml", sdgq.write("free/qna.yaml", SKILL.replace("CONTEXT", ""))]
    inputs.append(sdgq.write("grounded/qna.yaml", SKILL.replace("CONTEXT", ", context: It is ")))
    cases = [(path, pipelines_of(python) / name) for name in ("simple", "full", "llama") for path in inputs]
    with ScriptedEndpoint(tagged_reply) as endpoint:
        tasks = [task_for(*case, url=endpoint.url, family="blank", model="scripted", scale=30) for case in cases]
        runs = [sdgq("submit", path, "--pipeline", folder).stdout.strip() for path, folder in cases]
        sdgq("worker", *endpoint.flags, "--burst")
        results = run_peer(python, sdgq, tasks)
    for task, run, result in zip(tasks, runs, results, strict=True):
        rows = [row for outcome in Reader(LocalServer().open(), run).outcomes() for row in outcome.results[0].rows]
        ours = {(row.question, row.answer) for row in rows}
        # Upstream's grounded skills have the context in the question.
        theirs = {pair_of(row) for row in result["rows"]}
        theirs = {(re.sub(r"^Text \w+\.\n\n", "", question), answer) for question, answer in theirs}
        name = "/".join(Path(task["file"]).parts[-2:])
        click.echo(
            f"{name}: {len(ours)} pairs from sdgq, {len(theirs)} from instructlab-sdg, {len(ours & theirs)} in both"
        )
        if ours != theirs or not ours:
            raise SystemExit(f"They differ, or are empty: {sorted(ours ^ theirs)[:3]}")


@main.command()
@python_option
@click.argument("document", type=click.Path(exists=True, path_type=Path))
@click.option("--model", default=TEST_MODEL)
@click.option("--scale", default=3, help="The samples that `simple` takes of each chunk.")
@click.option("--threads", default="2")
@click.option("--theirs", default="simple full", help="Its pipelines to run. With a weak model, `full` can take hours.")
@click.pass_obj
def compare(sdgq, python, document, model, scale, threads, theirs):
    """Its `simple` and `full` through `sdgq serve`, and sdgq's pipelines, on three chunks with one seed."""
    chunks = [unit for unit in make_plan(PlanOptions([document])).units() if unit.parts > 3][:3]
    sdgq.write(
        "three.md", f"# {chunks[0].headings[0]}\n\n" + "".join(f"## {n}\n\n{c.text}\n\n" for n, c in enumerate(chunks))
    )
    seed = (EXAMPLES / "knowledge.yaml").read_text().replace("lighthouse.md", "three.md")
    path = sdgq.write("qna.yaml", re.sub(r"(?s)  - context: Dunmere.*?(?=#)|document_outline: .*?\n", "", seed))
    worker = ("--model", model, "--threads", threads)
    with serving([*COMMAND, "serve", *worker]) as url:
        for name in theirs.split():
            before = _tokens(url)
            task = task_for(
                path, pipelines_of(python) / name, url=f"{url}/v1", family="blank", model=model, scale=scale
            )
            [result] = run_peer(python, sdgq, [task])
            pairs = {pair for row in result["rows"] if all(pair := pair_of(row))}
            click.echo(
                f"instructlab-sdg {name}: {len(pairs)} rows, {result['seconds']:.0f} s, batching {result['batched']}"
            )
            click.echo(f"  {_tokens(url) - before} tokens generated; {json.dumps(sorted(pairs))[:3000]}")
    for name in ("grounded", "full"):
        run, started = sdgq("submit", path, "--pipeline", name).stdout.strip(), time.perf_counter()
        sdgq("worker", *worker, "--burst")
        stored = Reader(LocalServer().open(), run).stored()
        pairs = {
            (r.question, r.answer) for outcome in stored.outcomes() for result in outcome.results for r in result.rows
        }
        click.echo(f"sdgq {name}: {len(pairs)} rows, {time.perf_counter() - started:.0f} s")
        click.echo(f"  {stored.progress.usage.generated} tokens generated; {json.dumps(sorted(pairs))[:3000]}")


def _tokens(url):
    found = re.search(r'kind="generated"} (\S+)', urllib.request.urlopen(f"{url}/metrics").read().decode())
    return round(float(found[1])) if found else 0


if __name__ == "__main__":
    main()
