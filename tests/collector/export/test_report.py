from sdgq.collector.export import report
from sdgq.records import Row
from tests.collector.runs import gather, of_rows, taxonomy

MARKUP = "</script><script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\"><!--"


def test_the_report_searches_marks_evidence_and_runs_no_markup(out, page):
    text = f"🐦 Before. {MARKUP} After."
    row = Row(question=f"Needle {MARKUP}?", answer=MARKUP, evidence=(10, 10 + len(MARKUP)))
    gather([of_rows(row, text=text, name=MARKUP, run="r2", progress={"notes": [MARKUP]}), taxonomy()], out)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((out / "report.html").as_uri())

    page.click("#more")
    assert page.locator("details").count() == 100
    page.fill("#search", "needle")
    page.click("summary")
    assert page.inner_text("mark") == page.inner_text("h1") == MARKUP
    page.fill("#search", "")
    page.select_option("#show", "check: wrong number")
    assert page.inner_text("#count") == "100 of 501"
    assert page.title() != "ran" and len(requests) == 1 and not errors


def test_a_large_run_is_sampled_and_says_so(out, monkeypatch):
    monkeypatch.setattr(report, "MAX_ROWS", 10)
    gather([taxonomy()], out)
    html = (out / "report.html").read_text()
    assert html.count('"status": "train"') == 10 and "This list is a sample" in html
