"""`push`: what is sent, what is held back, and that nothing is sent twice."""

import copy
import itertools
import multiprocessing
import os
import shutil
import signal
from datetime import UTC, datetime

import pytest
from existing_courses import command, files_in
from lms_servers import DAY, DUE, HOUR, TOKEN, Canvas, Moodle, Reply
from semester import RIGHT, RUBRIC, WORSE, WRONG
from serving import App
from support import edit, submission

from autograder.sandbox import can_sandbox

PENALTY = "[words]\npercent_per_day = 10\n"
MARKS = "out/words/marking/ta.csv"


def pull_and_grade(staff, lms):
    assert staff.run("pull", lms.url) == 0
    return staff.grade()


def push(staff, capsys, *options, status=0):
    capsys.readouterr()
    assert staff.run("push", "--yes", *options) == status
    return "".join(capsys.readouterr())


def test_it_shows_asks_sends_once_and_never_an_unknown_score(staff, lms, capsys, monkeypatch):
    ann = lms.enrol("Ann", WRONG)
    lms.enrol("Unclear", {"words.rar": b"Rar!"})
    lms.enrol("Absent")
    pull_and_grade(staff, lms)
    monkeypatch.setattr("builtins.input", lambda question: "")
    assert staff.run("push") == 1
    shown = capsys.readouterr().out
    assert "Ann: no grade -> 35, feedback page" in shown and "will see this at once" in shown
    assert "review: Unclear" in shown and lms.count(lms.saves) == 0

    monkeypatch.setattr("builtins.input", lambda question: lms.set_score(ann, 1) or "y")
    assert staff.run("push") == 1  # it was graded while the question stood
    ann.marks.clear()
    monkeypatch.setattr("builtins.input", lambda question: "y")
    assert staff.run("push") == 0
    assert lms.scores() == {"Ann": 35}
    assert lms.pages(ann) == [(staff.out / "feedback/Ann.html").read_text()]
    assert "nothing to send" in push(staff, capsys)
    shutil.rmtree(staff.out / "sent")
    assert "nothing to send" in push(staff, capsys)
    staff.write(MARKS, "student,item,points\nAnn,total,0\n")
    assert "35 -> 0" in push(staff, capsys)
    assert (lms.scores(), lms.count(lms.saves)) == ({"Ann": 0}, 2)


def test_a_mark_from_the_app_is_never_missing_from_what_is_sent(staff, lms, capsys, monkeypatch):
    ann = lms.enrol("Ann", WRONG)
    pull_and_grade(staff, lms)
    marker = App(staff.course).ta1

    def mark_and_agree(question):
        marker.mark("Ann", "split", points="8", comment="Nearly right")
        return "y"

    monkeypatch.setattr("builtins.input", mark_and_agree)
    assert staff.run("push") == 1 and lms.count(lms.saves) == 0
    push(staff, capsys)
    assert lms.scores() == {"Ann": 38} and "Nearly right" in lms.pages(ann)[0]


def test_changes_in_the_lms_hold_a_student_back(staff, lms, capsys):
    staff.write("policy.toml", PENALTY)
    names = "Typed", "Changed", "Cleared", "Again", "Extended"
    typed, changed, cleared, again, extended = (lms.enrol(n, RIGHT, DUE + HOUR) for n in names)
    pull_and_grade(staff, lms)
    lms.set_score(typed, 0)
    lms.hand_in(again, WORSE, DUE + 2 * HOUR)
    extended.extension = DUE + DAY
    shown = push(staff, capsys)
    assert "Typed (0 there, 36 here)" in shown
    assert "resubmitted" in shown and "deadline" in shown
    assert lms.scores() == {"Typed": 0, "Changed": 36, "Cleared": 36}
    lms.set_score(changed, 39)
    lms.set_score(cleared, None)
    assert "0 to send" in push(staff, capsys)
    push(staff, capsys, "--overwrite", "typed", "Again")
    assert lms.scores() == {"Typed": 36, "Changed": 39}
    assert staff.run("pull") == 0
    assert "out of date" in push(staff, capsys, status=2)
    staff.grade()
    push(staff, capsys, "--overwrite")
    assert lms.scores() == dict.fromkeys(names, 36) | {"Again": 27, "Extended": 40}


def test_changes_during_a_push_are_not_overwritten(staff, lms, capsys):
    ann, bob, _ = (lms.enrol(name, RIGHT) for name in ("Ann", "Bob", "Cem"))
    pull_and_grade(staff, lms)

    def change_after_the_list(request, answer):
        reply = answer()
        if request.name.endswith(("get_grades", "/submissions")):
            lms.set_score(ann, 1)
            lms.hand_in(bob, WRONG, DUE)
            lms.behave()
        return reply

    lms.meddle = change_after_the_list
    shown = push(staff, capsys, status=1)
    assert "just changed their grade" in shown and "just handed in new work" in shown
    assert "Ann (1 there, 40 here)" in push(staff, capsys)
    assert lms.scores() == {"Ann": 1, "Cem": 40}


def test_student_code_does_not_get_the_token(staff, open_site):
    if not can_sandbox():
        pytest.skip("it needs the sandbox")
    lms = open_site(Moodle)
    look = "[value for name, value in os.environ.items() if 'TOKEN' in name] + ['looked']"
    lms.enrol("Ann", submission(split=f"return {look}", report=f"import os\nprint({look})"))
    pull_and_grade(staff, lms)
    result = (staff.out / "results/Ann.json").read_text()
    assert "['looked']" in result and TOKEN not in result


def test_what_did_not_arrive_is_reported_and_sent_again(staff, lms, capsys):
    students = [lms.enrol(name, RIGHT) for name in "ABCD"]
    pull_and_grade(staff, lms)
    students[0].is_locked = True
    lms.fail(lms.saves, Reply({"exception": "x", "errors": ["x"]}), after=3)
    assert "A has no grade" in push(staff, capsys, status=1)
    students[0].is_locked = False
    lms.fail(lms.saves, Reply(b"", 504), times=99, does_it=True)
    push(staff, capsys)
    assert lms.scores() == dict.fromkeys("ABCD", 40)
    assert [len(lms.pages(student)) for student in students] == [1] * 4


def test_a_server_that_goes_down_or_throttles(staff, lms, capsys):
    # So many that five in a row fail, whichever of the parallel requests gets through.
    students = [lms.enrol(str(number), RIGHT) for number in range(10)]
    pull_and_grade(staff, lms)
    lms.fail(lms.saves, None, times=99, after=1)
    assert "sends only what is missing" in push(staff, capsys, status=2)
    lms.fail(lms.saves, Reply(b"", 429), times=5)
    assert "9 to send, 1 up to date" in push(staff, capsys)
    assert [len(lms.pages(student)) for student in students] == [1] * 10


def test_moodle_caps_a_bonus_and_keeps_what_staff_attached(staff, open_site, capsys):
    lms = open_site(Moodle)
    lms.settings["grade"] = 15
    ann, _ = lms.enrol("Ann", RIGHT), lms.enrol("Bob", WORSE)
    lms.mark(ann).update(comment="<p>See me</p>", files={"scans/notes.pdf": (1, b"%PDF")}, time=1)
    edit(staff.course, RUBRIC, "points = 40", "points = 30")
    edit(staff.course, RUBRIC, 'id = "report"', 'id = "report"\nbonus = true')
    pull_and_grade(staff, lms)
    assert "Ann had 20" in push(staff, capsys)
    assert lms.scores() == {"Ann": 15, "Bob": 15}
    assert lms.mark(ann)["comment"] == "<p>See me</p>"
    assert lms.mark(ann)["files"]["scans/notes.pdf"][1] == b"%PDF" and lms.pages(ann)

    for settings, policy, words in (
        ({"gradepenalty": 1}, PENALTY, "Both the kit and Moodle"),
        ({"gradepenalty": 0, "duedate": 1}, PENALTY + 'penalty_taken_by = "canvas"', "take none"),
        ({"grade": -2}, "", '"Point"'),
    ):
        lms.settings |= settings
        staff.write("policy.toml", policy)
        assert staff.run("pull") == 0
        assert words in push(staff, capsys, status=2)
    lms.feedback_types = ["comments"]
    assert "Feedback files" in push(staff, capsys, status=2)


@pytest.mark.parametrize("source", ["class", "extension", "policy", "roster"])
def test_no_full_page_goes_out_before_the_deadline(staff, lms, capsys, source):
    tomorrow = datetime.now(UTC).replace(microsecond=0) + DAY
    lms.settings["teamsubmission"] = 1
    ann, bob = lms.enrol("Ann", WRONG, group=1), lms.enrol("Bob", group=1)
    cem = lms.enrol("Cem", WRONG, group=2)
    if source == "policy":
        staff.write("policy.toml", f"[words]\ndue = {tomorrow.isoformat()}")
    if source == "roster":
        staff.write("roster.csv", f"name,extension\nAnn,{tomorrow.isoformat()}\nBob,\nCem,\n")
    pull_and_grade(staff, lms)
    if source == "class":
        lms.settings |= {"duedate": int(tomorrow.timestamp()), "due_at": tomorrow.isoformat()}
    if source == "extension":
        ann.extension = tomorrow
    assert "deadline has not passed: Ann, Bob" in push(staff, capsys)
    assert lms.scores() == {"Ann": 35, "Bob": 35, "Cem": 35}
    assert not lms.pages(ann) + lms.pages(bob)
    assert bool(lms.pages(cem)) == (source in ("extension", "roster"))
    assert "nothing to send" in push(staff, capsys)
    push(staff, capsys, "--early")
    assert "nothing to send" in push(staff, capsys)
    assert "nothing to send" in push(staff, capsys, "--early")
    assert [len(lms.pages(student)) for student in (ann, bob, cem)] == [1, 1, 1]


def test_moodles_gradebook_with_several_attempts(staff, open_site, capsys):
    lms = open_site(Moodle)
    ann, bob = lms.enrol("Ann", WRONG), lms.enrol("Bob", WRONG)
    lms.hand_in(bob, {}, status="reopened")
    pull_and_grade(staff, lms)
    _, report = push(staff, capsys).split("Sent, and read back")
    assert "NOT FOR THE GRADEBOOK: Bob (35)" in report
    assert (lms.gradebook, lms.mark(bob, 0)["score"]) == ({"Ann": 35}, 35)

    lms.hand_in(ann, RIGHT, DUE)
    pull_and_grade(staff, lms)
    public = ["--public", *([] if can_sandbox() else ["--no-sandbox"])]
    assert "nothing to send" in push(staff, capsys, *public)
    assert lms.gradebook == {"Ann": 35}
    lms.mark(ann, 1).update(score=35, time=1)  # a teacher types what the kit gave last time
    assert "Ann (35 there, 40 here)" in push(staff, capsys)

    lms.settings["attemptreopenmethod"] = "automatic"
    assert '"Manually"' in push(staff, capsys, *public, status=2)
    assert "GRADEBOOK" not in push(staff, capsys, "--overwrite")
    assert lms.gradebook == {"Ann": 40} and "nothing to send" in push(staff, capsys)
    lms.settings["teamsubmission"] = 1
    assert '"Manually"' in push(staff, capsys, status=2)


def test_moodle_that_goes_down_while_attempts_are_read(staff, open_site, capsys):
    lms = open_site(Moodle)
    for number in range(30):
        lms.hand_in(lms.enrol(str(number), RIGHT), {}, status="reopened")
    lms.fail("get_submission_status", Reply(b"", 500), times=999)
    assert staff.run("pull", lms.url) == 2
    assert "status 500" in "".join(capsys.readouterr())


def test_canvas_replies_of_another_shape(staff, open_site, capsys):
    lms = open_site(Canvas)
    lms.percent_per_day = 2.6  # 15.9 - 1.04 + 1.04 is not exactly 15.9
    ann = lms.enrol("Ann", RIGHT, DUE + HOUR)
    pull_and_grade(staff, lms)
    endless = {"Link": f'<{lms.root}{lms.API}/submissions?page=1>; rel="next"'}
    for name, reply, status, words in (
        ("/submissions$", Reply(None), 2, "is an error"),
        ("/submissions$", Reply([lms.row(ann)], 200, endless), 2, "never ends"),
        ("PUT", Reply({"errors": [{"message": "Closed"}]}), 1, "Closed"),
    ):
        lms.fail(name, reply, times=999)
        assert words in push(staff, capsys, status=status)
    lms.behave()
    staff.write(MARKS, "student,item,points\nAnn,total,15.9\n")
    push(staff, capsys)
    assert lms.row(ann)["entered_score"] != 15.9 and "nothing to send" in push(staff, capsys)


def test_moodles_marking_workflow(staff, open_site, capsys):
    lms = open_site(Moodle)
    lms.settings["markingworkflow"] = 1
    ann, bob = lms.enrol("Ann", RIGHT), lms.enrol("Bob", RIGHT)
    lms.mark(bob).update(comment="Unreleased", time=1)
    pull_and_grade(staff, lms)
    assert "will see nothing until" in push(staff, capsys)
    assert (ann.state, lms.scores()) == ("readyforreview", {"Ann": 40})
    assert "at once" in push(staff, capsys, "--release")
    staff.write(MARKS, "student,item,points\nAnn,total,30\n")
    push(staff, capsys)
    assert (ann.state, lms.scores()) == ("released", {"Ann": 30})
    assert lms.mark(bob)["comment"] == "Unreleased"


@pytest.mark.parametrize(
    "policy, canvas_percent, score",
    [(PENALTY, 25, 36), (PENALTY + 'penalty_taken_by = "canvas"', 25, 30), ("", 25, 30)],
)
def test_canvas_takes_a_penalty_exactly_once(
    staff, open_site, capsys, policy, canvas_percent, score
):
    lms = open_site(Canvas)
    lms.percent_per_day, lms.settings["post_manually"] = canvas_percent, True
    staff.write("policy.toml", policy)
    lms.enrol("Late", RIGHT, DUE + HOUR)
    totals = pull_and_grade(staff, lms)
    assert "nothing until you post" in push(staff, capsys)
    shutil.rmtree(staff.out / "sent")
    assert pull_and_grade(staff, lms) == totals
    assert "nothing to send" in push(staff, capsys)
    assert lms.scores() == {"Late": score}
    assert not [each for each in lms.storage.requests if TOKEN.encode() in each.raw]


def test_canvas_spreads_no_grade_over_a_partners(staff, open_site, capsys):
    lms = open_site(Canvas)
    ann, bob = lms.enrol("Ann", RIGHT, group=1), lms.enrol("Bob", group=1)
    pull_and_grade(staff, lms)
    lms.set_score(bob, 10)
    assert "a partner who is left out: Ann" in push(staff, capsys)
    assert lms.scores() == {"Bob": 10}
    push(staff, capsys, "--overwrite", "Bob")
    assert lms.scores() == {"Ann": 40, "Bob": 40}
    assert len(lms.pages(ann)) == len(lms.pages(bob)) == 1
    lms.settings["moderated_grading"] = True
    assert "moderated" in push(staff, capsys, status=2)


def test_canvas_spreads_no_grade_over_a_students_new_group(staff, open_site, capsys):
    lms = open_site(Canvas)
    lms.settings["group_category_id"] = 1
    lms.enrol("Ann", RIGHT, group=1)
    lms.enrol("Moved", group=1, new_group=2)
    lms.enrol("Cem", WRONG, group=2)
    pull_and_grade(staff, lms)
    assert "partners have different totals" in push(staff, capsys)
    assert lms.scores() == {"Ann": 40}
    lms.settings["grade_group_students_individually"] = True
    push(staff, capsys)
    assert lms.scores() == {"Ann": 40, "Moved": 40, "Cem": 35}


def test_canvas_keeps_the_excuse_of_a_late_groups_member(staff, open_site, capsys):
    lms = open_site(Canvas)
    staff.write("policy.toml", PENALTY)
    lms.enrol("Ann", RIGHT, DUE + HOUR, group=1)
    bob = lms.enrol("Bob", group=1, excused=True)
    pull_and_grade(staff, lms)
    assert "a partner's excuse" in push(staff, capsys)
    lms.settings["grade_group_students_individually"] = True
    push(staff, capsys)
    assert lms.scores() == {"Ann": 36} and bob.excused


def test_public_feedback_has_no_grade_and_nothing_of_hidden_checks(staff, lms, capsys):
    hidden = staff.course.root / "solutions/words/checks/test_hidden.py"
    staff.write(
        hidden,
        'import pytest\nimport words\n\n@pytest.mark.item("split")\n'
        'def test_confidential():\n    assert words.split("classified") != ["undisclosed"]\n',
    )
    # This work repeats in a later public check whatever `split` was given before.
    telling = submission(
        top="SEEN = []",
        split="SEEN.append(text)\nreturn re.findall(r'\\w+', text.lower())",
        longest="return ' '.join(SEEN)",
    )
    ann, graded = lms.enrol("Ann", telling), lms.enrol("Graded", RIGHT)
    lms.set_score(graded, 12)
    options = ["--public", *([] if can_sandbox() else ["--no-sandbox"])]
    assert staff.run("pull", lms.url) == 0
    push(staff, capsys, *options)
    (page,) = lms.pages(ann)
    assert "longest" in page and "/ 40" not in page
    assert not [word for word in ("confidential", "classified", "undisclosed") if word in page]
    assert "nothing to send" in push(staff, capsys, *options)
    lms.hand_in(ann, WRONG, DUE)
    assert "resubmitted" in push(staff, capsys, *options)
    assert staff.run("pull") == 0
    push(staff, capsys, *options)
    assert "once <code>split</code> is fixed" in lms.pages(ann)[-1]
    assert "<code>count</code> are fixed" not in lms.pages(ann)[-1]
    assert lms.pages(ann)[-1] != page and lms.scores() == {"Graded": 12}
    total = float(staff.grade()["Ann"])
    push(staff, capsys)
    assert lms.scores() == {"Ann": total, "Graded": 12}


def test_a_week_with_a_folder_of_tests_and_no_course(open_site, tmp_path):
    lms = open_site(Canvas)
    tests = {
        "test_double.py": "from maths import double\ndef test_two():\n    assert double(2) == 4",
        "test_hidden.py": "from maths import double\ndef test_far():\n    assert double(617) == 1234",
    }
    files_in(tmp_path / "hw", tests)
    files_in(tmp_path, {"policy.toml": "[term]\nslip_days = 1\n[hw]\npercent_per_day = 10"})
    ann = lms.enrol("Ann", {"maths.py": b"def double(n):\n    return 2 * n"}, DUE + 2 * DAY)
    bob = lms.enrol("Bob", {"maths.py": b"def double(n):\n    return n * n"})
    unsandboxed = [] if can_sandbox() else ["--no-sandbox"]
    for line in (
        ["pull", "hw", lms.url],
        ["push", "hw", "--yes", "--public", *unsandboxed],
        ["grade", "hw"],
        ["push", "hw", "--yes"],
        ["export", "--to", "term"],
    ):
        status, printed = command(tmp_path, *line)
        assert status == 0, printed
    assert lms.scores() == {"Ann": 36, "Bob": 20}
    assert len(pages := lms.pages(ann) + lms.pages(bob)) == 4
    assert not [page for page in pages if "617" in page or "test_far" in page]


@pytest.mark.filterwarnings("ignore:.*fork.*")
@pytest.mark.parametrize("is_done", [True, pytest.param(False, marks=pytest.mark.full)])
def test_a_kill_at_any_request(staff, lms, capsys, is_done):
    """The push is killed while it waits for an answer, after or before the server has acted."""
    staff.write("policy.toml", PENALTY)
    lms.settings["teamsubmission"], lms.percent_per_day = 1, 25
    lms.enrol("Ann", WRONG, DUE + HOUR, group=1)
    lms.enrol("Bob", group=1)
    pull_and_grade(staff, lms)
    untouched = copy.deepcopy(lms.students)
    for fatal in itertools.count():
        lms.students, saves, seen = copy.deepcopy(untouched), [], itertools.count()
        shutil.rmtree(staff.out / "sent", ignore_errors=True)
        child = multiprocessing.get_context("fork").Process(target=staff.run, args=("push", "-y"))

        def meddle(request, answer, fatal=fatal, child=child, seen=seen, saves=saves):
            is_fatal = next(seen) == fatal
            reply = answer() if is_done or not is_fatal else None
            if reply and lms.saves in request.name:
                saves.append(request)
            return os.kill(child.pid, signal.SIGKILL) if is_fatal else reply

        lms.meddle = meddle
        child.start()
        child.join()
        if child.exitcode == 0:
            break
        push(staff, capsys)
        assert (lms.scores(), len(saves)) == ({"Ann": 31.5, "Bob": 31.5}, 2)
        assert [len(lms.pages(student)) for student in lms.students.values()] == [1, 1]
    assert fatal > 8
