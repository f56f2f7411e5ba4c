"""What markers do in the app becomes the right grade, and nothing of it is lost."""

import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from semester import LATE, RUBRIC, fill, moodle, person, sheet
from serving import CLASS, App, graded_class, key, work
from support import edit, rows, write, write_class

from autograder.reports.similarity import Similarity
from autograder.store.folder import Store
from autograder.workflows.gradebook import Records, gradebook

HEADER = "student,item,points,comment\n"


@pytest.fixture
def staff(tmp_path_factory):
    return graded_class(tmp_path_factory)


@pytest.fixture
def app(staff):
    return App(staff.course)


def feedback(staff, student):
    return (staff.out / f"feedback/{student}.html").read_text()


def test_each_question_stands_beside_its_guide_and_its_answer(app):
    parts = app.ta1.open("/mark/why/").select(".written")
    shown = [[part.select_one(s).text for s in ("h2", ".guide p", ".prose")] for part in parts]
    assert shown == [
        ["1. Why lower case?", "To merge.", "So that The is the."],
        ["2. What is a word?", "Letters.", "A run of letters."],
    ]


def test_an_answer_that_may_be_in_another_file_is_not_passed_off_as_blank(app, staff, tmp_path):
    blank = work("Your answer here.", "Your answer here.")
    more = {
        "b1": blank,
        "b2": blank,
        "pdf": blank | {"report.pdf": "%PDF"},
        "rar": {"a.rar": "Rar!"},
    }
    staff.grade(write_class(tmp_path / "more", more))
    for student, warning in (("pdf", "may be there"), ("rar", "has not been read")):
        assert warning in app.ta1.open(f"/mark/why/{key(student)}").select_one(".hint").text
    (case,) = (
        c for c in app.ta1.open("/groups").select(".case") if "Nothing was written" in c.text
    )
    assert case.b.text == "2 students"


def test_a_picture_is_shown_and_a_huge_file_is_cut_with_a_way_to_the_rest(app, staff, tmp_path):
    files = work(top="PLOT = 'plot.png'") | {"plot.png": b"\x89PNG\0\0", "log.txt": "a\n" * 10_001}
    staff.grade(write_class(tmp_path / "more", {"fay": files}))
    tabs = {a.text: a["href"] for a in app.ta1.open(f"/student/{key('fay')}").select(".tabs a")}
    assert app.ta1.open(tabs["plot.png"]).img["src"] == "data:image/png;base64,iVBORwAA"
    page = app.ta1.client.get(tabs["log.txt"]).text
    assert page.count('class="line"') == 10_000 and "Open it as plain text" in page
    whole = app.ta1.client.get(tabs["log.txt"].replace("?", "/text?"))
    assert (whole.mimetype, whole.text) == ("text/plain", files["log.txt"])


def test_changing_a_deduction_changes_everyone_who_has_it_and_can_be_undone(app, staff):
    ta1 = app.ta1
    vague = ta1.deduction("why", "2", "No evidence given")
    for student in ("ann", "bob"):
        ta1.mark(student, deduction=vague)
    ta1.mark("cyd", full="yes")
    seen = ta1.form("ann").select_one("[data-deduction]")["data-seen"]
    change = {"key": vague, "seen": seen, "comment": "No evidence"}
    app.ta2.post("/rubric/why", points="−0,5", **change)
    assert "ta2 has changed" in ta1.post("/rubric/why", 409, points="3", **change)["message"]
    assert [ta1.score(name) for name in ("ann", "bob", "cyd")] == ["4.5", "4.5", "5"]
    assert staff.grade()["ann"] == "44.5" and "No evidence" in feedback(staff, "ann")
    app.ta2.post("/undo")
    assert ta1.score("ann") == "3"
    ta1.post("/undo", 400, step=vague)  # it would be taken from students unseen
    ta1.post("/rubric/why", key=vague, seen=seen, points="2", comment="x", remove="yes")
    assert ta1.score("ann") == "5"


def test_taking_off_the_last_deduction_leaves_the_answer_unmarked(app):
    app.ta1.mark("ann", deduction=app.ta1.deduction("why", "9e-1", "Vague"))
    app.ta1.mark("ann", deduction=[])
    assert app.ta1.score("ann") == "?"


def test_deductions_on_automatic_items_and_style_come_before_the_late_penalty(app, staff, tmp_path):
    staff.write("policy.toml", LATE)
    times = "student,time\nbob,2027-03-02 12:00\n"
    staff.grade(None, "--times", write(tmp_path, {"times.csv": times}) / "times.csv")
    ta1 = app.ta1
    ta1.mark("bob", "split", deduction=ta1.deduction("split", "+9", "The handout was unclear"))
    ta1.mark("bob", "count", deduction=ta1.deduction("count", "-2", "Copies the text"))
    ta1.mark("bob", "(style)", deduction=ta1.deduction("(style)", "3", "Unclear names"))
    ta1.mark("bob", full="yes")
    # The time of the others is not known, and a person says how late they were.
    ta1.mark("ann", full="yes")
    ta1.send(ta1.case("ann")[0], points="2")
    totals = staff.grade()
    assert (totals["bob"], totals["ann"]) == ("36", "36")  # (10 + 8 + 25 - 3) * 0.9, and 45 * 0.8
    assert "Style: -3" in staff.reason("bob") and "Unclear names" in feedback(staff, "bob")


def test_a_mark_rewrites_only_that_students_page_and_the_table(app, staff):
    def written():
        return {path.name: path.stat().st_mtime_ns for path in staff.out.rglob("*.html")}

    before = written()
    app.ta1.mark("ann", points="4", comment="Nearly")
    form = app.ta1.open(f"/student/{key('ann')}").select_one("#line-comment")
    app.ta1.send(form, cell="0", line="4", comment="Compile this once")
    app.session.write_changed_reports()
    assert [name for name, time in written().items() if time != before[name]] == ["ann.html"]
    assert staff.totals()["ann"] == "44"
    for text in ("Nearly", "Compile this once", "words.py, line 4", "re.findall"):
        assert text in feedback(staff, "ann")
    answer = app.ta2.send(form, 409, cell="0", line="4", comment="Fine")
    app.ta2.send(form, cell="0", line="4", comment="", seen=answer["seen"])
    app.session.write_changed_reports()
    assert "Compile this once" not in feedback(staff, "ann")
    app.ta1.send(form, 404, cell="0", line="400", comment="No such line")


def test_an_export_sends_pages_that_the_app_has_not_rewritten_yet(app, staff, tmp_path):
    staff.grade(moodle(tmp_path, {"Fay_7": CLASS["ann"]}))
    app.ta1.mark("Fay", deduction=app.ta1.deduction("why", "1", "Too short"))
    worksheet = sheet(tmp_path, [person(7, "Fay")])
    worksheet.write_text(worksheet.read_text().replace("40.00", "45.00"))
    assert staff.to_moodle(worksheet) == {7: "44"}
    with zipfile.ZipFile(staff.out / "export/moodle-feedback.zip") as pages:
        assert b"Too short" in pages.read(pages.namelist()[0])
    with app.session.current() as state:
        assert state.finder.find("Fay").remarks == [("why", "-1, Too short")]


def test_two_markers_get_different_answers_and_are_told_if_they_collide(app):
    first, second = (ta.open("/mark/why/").select_one("#verdict") for ta in (app.ta1, app.ta2))
    assert [form["action"][-12:] for form in (first, second)] == [key("ann"), key("bob")]
    late = app.ta2.form("ann")
    assert app.ta1.send(first, points="4", comment="Good", then="next")["go"].endswith(key("bob"))
    answer = app.ta2.send(late, 409, points="1")
    assert answer["message"] == "ta1 has marked this: 4 points; “Good”."
    assert app.ta1.score("ann") == "4"
    app.ta2.send(late, points="1", seen=answer["seen"])
    assert app.ta1.score("ann") == "1"
    app.ta2.post("/undo")
    assert app.ta1.score("ann") == "4"
    history = app.ta1.open("/history")
    assert "Undone by ta2" in history.text
    app.ta1.send(history.select_one(".undone form"))
    assert app.ta1.score("ann") == "1"


def test_of_two_servers_saving_one_answer_at_once_exactly_one_succeeds(app, staff):
    markers = [app.ta1, App(staff.course).ta2]

    def save(marker, form):
        fields = {"seen": form.select_one("[name=seen]")["value"], "points": "1"}
        return marker.client.post(form["action"], data=fields, headers=marker.headers).status_code

    with ThreadPoolExecutor(2) as threads:
        for student in CLASS:
            forms = [marker.form(student) for marker in markers]
            assert sorted(threads.map(save, markers, forms)) == [200, 409]


def test_sheets_go_on_working_beside_the_app(app, staff):
    ta1, opened_before = app.ta1, app.ta1.form("ann")
    write(staff.out, {"marking/lead.csv": HEADER + "ann,why,2,From the sheet\n"})
    assert "lead.csv, line 2 has marked" in ta1.send(opened_before, 409, points="5")["message"]
    ta1.mark("ann", points="3")
    assert staff.grade()["ann"] == "43" and "From the sheet" in feedback(staff, "ann")
    ta1.mark("bob", points="3")
    write(staff.out, {"marking/other.csv": HEADER + "bob,why,1,\n"})
    assert "The marks disagree" in ta1.open("/").text
    assert staff.run("mark", "--by", "head") == 0
    assert {row["student"] for row in fill(staff.out / "marking/head.csv", "4")} == set(CLASS) - {
        "ann"
    }
    assert ta1.score("bob") == "4"
    write(staff.out, {"marking/other.csv": HEADER + "bob,why,many,\n"})
    assert "other.csv" in ta1.open("/").select_one("#status").text
    ta1.mark("cyd", points="0")
    assert ta1.score("cyd") == "0"


def test_marks_saved_during_a_run_are_kept_and_new_work_must_be_marked_again(app, staff, tmp_path):
    ta1 = app.ta1
    with Store(staff.out, "words").locked():
        ta1.mark("ann", points="4")
        ta1.mark("bob", points="2")
        assert "under way" in ta1.open("/").text
        app.session.write_changed_reports()
        assert staff.totals()["ann"] == "pending"  # the run's reports are left to the run
    stale = ta1.form("cyd")
    newer = {name: work("Second thoughts.") for name in ("bob", "cyd")}
    totals = staff.grade(write_class(tmp_path / "late", newer))
    assert (totals["ann"], totals["bob"]) == ("44", "review")
    assert ta1.send(stale, 409, points="5")["seen"] is None
    assert "The work has changed" in ta1.open("/").text
    ta1.mark("bob")  # the same mark, confirmed
    assert staff.grade()["bob"] == "42"
    assert "text.lower().split()" in ta1.open(f"/student/{key('bob')}?attempt=1").text
    assert "text.lower().split()" not in ta1.open(f"/student/{key('bob')}").text


def test_a_group_is_marked_in_one_step_and_undone_in_one(app):
    ta1 = app.ta1
    cases = [case for case in ta1.open("/groups").select(".case") if "Split" in case.text]
    (address,) = (case.a["href"] for case in cases)
    form = ta1.open(address).select_one("#verdict")
    ta1.send(form, 400)
    ta1.send(form, points="9", comment="Mind the full stop")
    assert [ta1.score(name, "split") for name in ("ann", "bob", "cyd")] == ["10", "9", "9"]
    app.ta2.send(form, 409, points="1")
    assert not ta1.open(address).select("[name=member][checked]")
    ta1.post("/undo")
    assert [ta1.score(name, "split") for name in ("bob", "cyd")] == ["7.5", "7.5"]


def test_a_waiver_takes_its_counterpart_and_does_what_its_preview_said(app, staff):
    ta1 = app.ta1
    ta1.mark("cyd", "split", deduction=ta1.deduction("split", "1", "Slow"))
    page = ta1.open("/waive?check=test_public::test_split[1]")
    changes = [
        [cell.text for cell in row.select("th, td")][:2] for row in page.select("#changes tr")
    ]
    assert changes[1:] == [["bob", "7.5 → 10"], ["cyd", "6.5 → 9"]]
    assert ta1.score("bob", "split") == "7.5"
    ta1.send(page.select("main form")[-1])
    app.finish_regrade()
    assert "hidden/test_hidden::test_split[1]" in ta1.open("/checks").select_one(".note").text
    assert [ta1.score(name, "split") for name in ("bob", "cyd")] == ["10", "9"]
    assert rows(staff.out / "grades.csv")["bob"]["split"] == "10"
    ta1.post("/undo")
    app.finish_regrade()
    assert ta1.score("bob", "split") == "7.5"


def test_files_people_and_reviews_are_settled_from_the_queue(app, staff, tmp_path):
    ta1, right = app.ta1, work()
    rivals = right | {"b/words.py": CLASS["bob"]["words.py"], "a/words.py": right["words.py"]}
    del rivals["words.py"]
    staff.write("roster.csv", "name\n" + "\n".join([*CLASS, "two", "Fay Real"]))
    staff.grade(write_class(tmp_path / "more", {"two": rivals, "fay": right}))
    assert "stopped at the limit" in ta1.open("/").text
    ta1.mark("eve", "count", points="0")
    ta1.send(ta1.case("two")[0], file="a/words.py")
    form = ta1.case("fay")[0]
    ta1.send(form, person=form.button["value"])
    app.ta2.send(form, 409, ignore="yes")
    app.finish_regrade()
    assert set(staff.totals().values()) == {"pending"} and ta1.score("two", "split") == "10"
    ta1.post("/undo")
    app.finish_regrade()
    assert staff.totals()["fay"] == "review"


def grade_two_copies(staff, tmp_path):
    padding = "\n".join(
        f"def f{n}(x):\n    return x * {n} + {n + 1} - x // {n + 2}" for n in range(12)
    )
    staff.grade(write_class(tmp_path / "more", dict.fromkeys(("gil", "hal"), work(bottom=padding))))


def pairs_in_app(staff):
    return [
        (pair.first, pair.second) for pair in App(staff.course).session.analysis().pairs.values()
    ]


def test_the_app_uses_the_pairs_that_grade_has_found(staff, tmp_path, monkeypatch):
    grade_two_copies(staff, tmp_path)
    monkeypatch.delattr(Similarity, "pairs")
    assert pairs_in_app(staff) == [("gil", "hal")]


def test_stored_pairs_that_are_old_or_damaged_are_found_again(staff, tmp_path):
    path = staff.out / ".pairs.json"
    without_copies = path.read_bytes()
    grade_two_copies(staff, tmp_path)
    for stored in (without_copies, b"{"):
        path.write_bytes(stored)
        assert pairs_in_app(staff) == [("gil", "hal")]


def test_a_similar_pair_leaves_the_queue_and_no_student_hears_of_it(app, staff, tmp_path):
    grade_two_copies(staff, tmp_path)
    page = app.ta1.open(app.ta1.open("/").find("a", string="Compare")["href"])
    assert "Identical" in page.text
    app.ta1.send(page.select_one(".decide"), follow_up="yes", comment="Ask the dean")
    app.ta2.send(page.select_one(".decide"), 409)
    assert not app.ta1.open("/").find("a", string="Compare")
    assert "Ask the dean" in app.ta2.open("/pairs").text
    staff.grade()
    assert "Ask the dean" not in feedback(staff, "gil")


def test_hidden_names_are_on_no_screen(app):
    app.ta1.mark("cyd", points="1")
    app.ta1.client.set_cookie("hide-names", "yes")
    group = app.ta1.open("/groups").select_one(".case a")["href"]
    screens = ["/", "/students", "/history", group, "/waive?check=test_public::test_split[1]"]
    for path in [*screens, f"/mark/why/{key('cyd')}", f"/student/{key('cyd')}"]:
        assert "cyd" not in str(app.ta1.open(path)), path


def test_points_that_cannot_be_given_are_refused(app):
    for points in ("6", "-1", "nan", "inf", "two", "1_0", "1.5.2"):
        app.ta1.mark("ann", status=400, points=points)
    assert app.ta1.score("ann") == "?"


def test_a_mark_is_not_trusted_if_its_deduction_is_lost_or_its_item_has_shrunk(app, staff):
    app.ta1.mark("ann", deduction=app.ta1.deduction("why", "2", "Vague"))
    app.ta1.mark("bob", points="۴٫۵")
    app.ta1.mark("cyd", full="yes")
    (staff.out / "decisions/marking.jsonl").unlink()
    edit(staff.course, RUBRIC, "points = 5", "points = 3")
    assert [app.ta1.score(name) for name in ("ann", "bob", "cyd")] == ["?", "4.5", "3"]
    assert [staff.grade()[name] for name in ("ann", "bob", "cyd")] == ["review", "review", "40.5"]


def test_only_a_marker_on_the_apps_own_pages_gets_in(app):
    stranger, form = app.flask.test_client(), app.ta1.form("ann")
    for rule in app.flask.url_map.iter_rules():
        path = rule.rule.replace("<name>", "words").replace("<path:filename>", "app.js")
        for method in rule.methods:
            for token in ("", "?token=wrong", "?token=é"):
                assert stranger.open(path + token, method=method).status_code == 403
    fields = {"seen": form.select_one("[name=seen]")["value"], "points": "5"}
    own = app.ta1.headers
    for headers in (
        {},
        app.ta2.headers,
        own | {"Origin": "http://localhost:1"},
        own | {"Origin": "null"},
    ):
        assert app.ta1.client.post(form["action"], data=fields, headers=headers).status_code == 403
    token = app.access.tokens["ta1"]
    assert stranger.get(f"/?token={token}", headers={"Host": "other.example"}).status_code == 403
    app.ta1.post(form["action"], 413, comment="x" * 2**21)
    app.ta1.post(form["action"], 400, **fields, comment="x" * 10_001)
    assert app.ta1.score("ann") == "?"


def test_marks_on_a_dropped_item_are_passed_over(app, staff):
    app.ta1.mark("ann", points="1", comment="Too short")
    write(staff.out, {"marking/a.csv": HEADER + "bob,why,2,\n"})
    edit(staff.course, RUBRIC, "manual = true", "manual = true\ndropped = true")
    edit(staff.course, RUBRIC, "points = 45", "points = 40")
    assert "Explain it" not in app.ta1.open("/").text
    app.session.close()
    assert (staff.totals()["ann"], staff.totals()["bob"]) == ("40", "37.5")
    assert "Too short" not in feedback(staff, "ann")


STEPS = st.tuples(
    st.sampled_from(["points", "full", "deduction", "comment", "undo", "change", "sheet"]),
    st.sampled_from(["ann", "eve"]),
    st.sampled_from(["why", "count"]),
    st.integers(0, 5),
)


def test_the_app_always_agrees_with_grading_from_nothing(app, staff):
    ta1, assignment = app.ta1, staff.course.assignment("words")
    deductions = {item: ta1.deduction(item, "1", "Wrong") for item in ("why", "count")}

    @settings(max_examples=12)
    @given(st.lists(STEPS, min_size=3, max_size=6))
    def check(steps):
        for kind, student, item, number in steps:
            if kind == "undo":
                ta1.mark(student, item, comment="To be undone", points="")
                ta1.post("/undo")
            elif kind == "change":
                seen = ta1.form(student, item).select_one("[data-deduction]")["data-seen"]
                ta1.post(
                    f"/rubric/{item}", key=deductions[item], seen=seen, points=number, comment="x"
                )
            elif kind == "sheet":
                write(staff.out, {"marking/a.csv": f"{HEADER}{student},{item},{number},\n"})
            else:
                ta1.mark(
                    student, item, **{kind: deductions[item] if kind == "deduction" else number}
                )
        records = Records(assignment, Store(staff.out, "words"))
        fresh = gradebook(records, records.works()).grades
        with app.session.current() as state:
            for one, other in zip(fresh, state.grades, strict=True):
                assert vars(one) | {"person": None} == vars(other) | {"person": None}

    check()
