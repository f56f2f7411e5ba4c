"""`pull`: the class, its work and its deadlines from Moodle and Canvas, and the token's safety."""

import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lms_servers import DAY, DUE, HOUR, TOKEN, Canvas, Moodle, Reply, Site
from semester import RIGHT, WORSE, WRONG, moodle, person, sheet
from support import write_class

from autograder.course.names import id_key
from autograder.harness.spec import UsageError
from autograder.integrations.api.addresses import read_address
from autograder.policy.pulled_names import give_names
from autograder.store.pulled import Enrolled

PENALTY = "[words]\npercent_per_day = 10\n"


def test_the_class_comes_with_its_own_deadlines_and_only_new_files_are_fetched(staff, lms, capsys):
    staff.write("policy.toml", PENALTY)
    ann = lms.enrol("Ann", WRONG)
    lms.enrol("Late", RIGHT, DUE + DAY + HOUR)
    lms.enrol("Extended", RIGHT, DUE + DAY, extension=DUE + 2 * DAY)
    lms.enrol("Early", RIGHT, DUE - HOUR, override=DUE - DAY)
    lms.enrol("Li Wei", RIGHT)
    lms.enrol("Li Wei")
    assert staff.run("pull", f"{lms.url}#top") == 0
    expected = {"Late": "32", "Extended": "40", "Early": "36"}
    expected |= {"Li Wei (user 7)": "40", "Li Wei (user 8)": "missing"}
    assert staff.grade() == expected | {"Ann": "35"}
    assert "2020-03-03 22:59 UTC" in staff.reason("Extended")

    assert staff.run("pull") == 0
    assert (lms.count(lms.downloads), len(list(staff.out.glob("downloads/*")))) == (10, 1)
    lms.hand_in(ann, RIGHT, DUE)
    assert staff.run("pull") == 0
    assert lms.count(lms.downloads) == 12
    assert staff.grade() == expected | {"Ann": "40"}
    assert staff.run("undo") == 0
    assert staff.totals()["Ann"] == "35"
    assert staff.run("pull", lms.url.replace("345", "9")) == 2
    assert "holds the class from" in capsys.readouterr().err
    assert not [p for p in staff.out.rglob("*") if p.is_file() and TOKEN.encode() in p.read_bytes()]


def test_moodles_drafts_and_reopened_attempts(staff, open_site):
    lms = open_site(Moodle)
    staff.write("policy.toml", PENALTY)
    lms.enrol("Draft", WRONG, status="draft")
    lms.hand_in(reopened := lms.enrol("Reopened", RIGHT), {}, DUE + 5 * DAY, "reopened")
    lms.hand_in(lms.enrol("Begun again", RIGHT), WORSE, DUE + 5 * DAY, "draft")
    lms.hand_in(lms.enrol("Empty"), {})
    removed = lms.enrol("Removed", RIGHT)
    assert staff.run("pull", lms.url) == 0
    lms.attempts(removed).clear()
    assert staff.run("pull") == 0
    expected = {"Draft": "35", "Reopened": "40", "Begun again": "40"}
    assert staff.grade() == expected | {"Empty": "review", "Removed": "review"}
    assert "draft" in staff.reason("Draft")
    assert staff.run("push", "--yes") == staff.run("push", "--yes") == 0
    assert (lms.scores(), list(reopened.marks)) == ({n: int(t) for n, t in expected.items()}, [0])
    assert lms.count(lms.saves) == 3


def test_teams_share_their_work_and_their_latest_deadline(staff, lms):
    staff.write("policy.toml", PENALTY)
    lms.settings["teamsubmission"] = 1
    lms.enrol("Ann", WRONG, DUE + DAY, group=4)
    lms.enrol("Bob", group=4, extension=DUE + DAY)
    lms.enrol("Cem", RIGHT, DUE + DAY, group=3)
    lms.enrol("Dee", group=5)
    assert staff.run("pull", lms.url) == 0
    assert staff.grade() == {"Ann": "35", "Bob": "35", "Cem": "36", "Dee": "missing"}
    assert lms.count(lms.downloads) == 4
    staff.write("out/words/marking/ta.csv", "student,item,points\nAnn,total,20\n")
    del lms.students[3]  # her partner keeps the mark
    assert staff.run("pull") == 0
    assert staff.grade()["Bob"] == "20"
    assert "R&amp;D 4" in (staff.out / "feedback/Bob.html").read_text()


def test_anonymous_marking_shows_no_name_and_keeps_marks_when_it_ends(staff, lms):
    lms.settings |= {"blindmarking": 1, "anonymous_grading": True, "anonymize_students": True}
    lms.enrol("Annabel", WRONG)
    assert staff.run("pull", lms.url) == 0
    (name,) = staff.grade()
    assert not [p for p in staff.out.rglob("*") if p.is_file() and b"Annabel" in p.read_bytes()]
    staff.write("out/words/marking/ta.csv", f"student,item,points\n{name},total,20\n")
    assert staff.run("push", "--yes") == 0
    assert lms.scores() == {"Annabel": 20}
    lms.settings |= {"revealidentities": 1, "anonymize_students": False}
    assert staff.run("pull") == 0
    assert staff.grade() == {"Annabel": "20"}


def test_the_roster_and_the_policy_still_apply(staff, open_site):
    lms = open_site(Canvas)
    staff.write("policy.toml", PENALTY + "due = 2020-03-02T22:59:00Z\n")
    staff.write("roster.csv", "name,id,extension,excused\nA. N.,u3,1,\nBob,,,yes\nEve Old,,2,\n")
    lms.enrol("Ann", RIGHT, DUE + 2 * DAY)
    bob = lms.enrol("Bob")
    lms.enrol("Newcomer", RIGHT, DUE + 2 * DAY)
    lms.enrol("Dee", RIGHT, excused=True)
    lms.enrol("Eve New", RIGHT)
    lms.enrol("Pardoned", RIGHT, DUE + 3 * DAY, state="extended")
    assert staff.run("pull", lms.url) == 0
    assert staff.grade()["Eve New"] == "review"
    assert staff.run("push", "--yes") == 0
    assert (lms.scores(), bob.excused) == ({"Ann": 40, "Newcomer": 36, "Pardoned": 40}, True)


def test_zips_folders_and_worksheets_mix_with_a_pull(staff, open_site, tmp_path):
    lms = open_site(Moodle)
    lms.enrol("Ann", RIGHT)
    lms.enrol("Bob")
    staff.grade(moodle(tmp_path, {"Ann_4": WRONG}))  # 4 is Bob's user id
    assert staff.run("pull", lms.url) == 0
    assert staff.grade(write_class(tmp_path / "mail", {"Bob": WORSE})) == {"Ann": "40", "Bob": "30"}
    assert staff.run("push", "--yes") == 0
    assert lms.scores() == {"Ann": 40, "Bob": 30}
    worksheet = sheet(tmp_path, [person(3, "Ann"), person(4, "Bob")])
    assert staff.to_moodle(worksheet) == {3: "40", 4: "30"}


def test_a_failure_halfway_loses_nothing(staff, lms, capsys):
    for name in "ABC":
        lms.enrol(name, RIGHT)
    lms.fail(lms.downloads, Reply(b"<html>Log in</html>"), after=3)
    assert staff.run("pull", lms.url) == 1
    assert "did not arrive" in capsys.readouterr().out
    assert sorted(staff.grade().values()) == ["40", "40", "review"]
    assert staff.run("pull") == 0
    assert (set(staff.grade().values()), lms.count(lms.downloads)) == ({"40"}, 7)


def test_the_limits_of_intake_apply_before_a_download(staff, lms, monkeypatch):
    monkeypatch.setattr("autograder.integrations.api.fetching.MAX_UNPACKED_BYTES", 2000)
    lms.enrol("Film", RIGHT | {"film.mp4": bytes(3000)})
    lms.enrol("Huge", {"words.py": b"#" * 3000})
    lms.enrol("Escaping", {"../../../escaped.py": b"x = 1"})
    assert staff.run("pull", lms.url) == 0
    assert staff.grade() == {"Film": "40", "Huge": "review", "Escaping": "review"}
    assert "all the files together are larger than" in staff.reason("Huge")
    assert lms.count(lms.downloads) == 3
    assert [p.parts[-4] for p in staff.course.root.parent.rglob("escaped.py")] == ["pulled"]


def test_a_file_over_its_own_limit_is_not_blamed_on_the_others(staff, lms, monkeypatch):
    monkeypatch.setattr("autograder.integrations.api.fetching.MAX_NOTEBOOK_BYTES", 2**20)
    lms.enrol("Huge", {"words.py": b"#" * 2**21})
    assert staff.run("pull", lms.url) == 0
    assert staff.grade() == {"Huge": "review"}
    assert "it is larger than 1 MB" in staff.reason("Huge")


def test_work_for_another_assignment_is_refused(staff, lms, capsys):
    lms.enrol("Ann", {"parser.py": b"def parse(tree):\n    return tree\n"})
    assert staff.run("pull", lms.url) == 2
    assert "does not look like work for words" in capsys.readouterr().err
    assert not (staff.out / "downloads").exists()


@pytest.mark.parametrize(
    "reply",
    [
        Reply(b"", 429, {"Retry-After": "0"}),
        Reply(b"403 Forbidden (Rate Limit Exceeded)", 403),
        Reply(b"", 502),
        Reply(b"cut", 200, {"Content-Length": 99, "Connection": "close"}),
        None,
    ],
)
def test_passing_faults_are_tried_again(staff, lms, reply):
    lms.enrol("Ann", RIGHT)
    seen = set()

    def fail_once(request, answer):
        is_new = request.name not in seen
        seen.add(request.name)
        return reply if is_new else answer()

    lms.meddle = fail_once
    assert staff.run("pull", lms.url) == 0
    assert {p.name: p.read_bytes() for p in staff.out.glob("pulled/*/*/*")} == RIGHT


NO_ACCESS = {"assignments": [], "warnings": [{"warningcode": "1", "message": "No access rights"}]}
EXPIRED = {"exception": "x", "errorcode": "accessexception", "message": f"{TOKEN} expired"}


@pytest.mark.parametrize(
    "kind, request_name, reply, words",
    [
        (Moodle, "get_submissions", Reply(NO_ACCESS), "needs permission"),
        (Moodle, "get_participant", Reply(EXPIRED), "has expired"),
        (Moodle, "pluginfile", Reply({"error": "No", "errorcode": "invalidtoken"}), "has expired"),
        (Moodle, "get_assignments", Reply(b"<html>"), "not from Moodle's web services"),
        (Moodle, "get_assignments", Reply({"courses": []}), "shows no assignment"),
        (Moodle, "list_participants", Reply([]), "lists no students"),
        (Moodle, "list_participants", Reply([{"id": "x"}]), "cannot read"),
        (Moodle, "get_grades", Reply(b"", 429), "throttling"),
        (Canvas, "submissions", Reply(b"", 429, {"Retry-After": "3600"}), "throttling"),
        (Canvas, "submissions", Reply({"status": "unauthorized"}, 401), "needs permission"),
        (Canvas, "submissions", Reply({"errors": [{"message": "x"}]}), "is an error"),
        (Canvas, "submissions", Reply(b"", 503), "status 503"),
        (Canvas, "345", Reply({}, 404), "did not find"),
        (Canvas, "345", None, "connection to 127.0.0.1 failed"),
    ],
)
def test_lasting_faults_are_explained(staff, open_site, capsys, kind, request_name, reply, words):
    lms = open_site(kind)
    lms.enrol("Ann", RIGHT)
    lms.fail(request_name, reply, times=99)
    assert staff.run("pull", lms.url) == 2
    printed = capsys.readouterr()
    assert words in printed.err and TOKEN not in printed.out + printed.err
    assert not (staff.out / "downloads").exists()


def test_a_slow_server_and_a_wrong_or_absent_token(staff, lms, capsys, monkeypatch):
    variable = f"{type(lms).__name__.upper()}_TOKEN"
    for token, words in (("old", "has expired"), ("", variable), ("two words", "Copy it again")):
        monkeypatch.setenv(variable, token)
        assert staff.run("pull", lms.url) == 2
        assert words in capsys.readouterr().err
    monkeypatch.setenv(variable, TOKEN)
    lms.meddle = lambda request, answer: time.sleep(1.5)
    assert staff.run("pull", lms.url, "--timeout", 1) == 2
    assert "no answer in 1 seconds" in capsys.readouterr().err


@pytest.mark.parametrize("way", ["address", "redirect", "redirect with query", "call", "next page"])
def test_the_token_reaches_no_other_host(staff, lms, open_site, capsys, way):
    lms.enrol("Ann", RIGHT)
    other = open_site(Site)
    other.answer = lambda request: b"x"

    def meddle(request, answer):
        reply, is_file = answer(), "files" in request.path or "pluginfile" in request.path
        query = f"?token={TOKEN}" if way == "redirect with query" else ""
        if (way == "call") or (is_file and way.startswith("redirect")):
            return Reply(b"", 307, {"Location": f"{other.root}{request.path}{query}"})
        if way == "address" and not is_file:
            return Reply(json.dumps(reply.body).replace(lms.root, other.root).encode())
        reply.headers["Link"] = f'<{other.root}/api/v1/more>; rel="next"'
        return reply

    lms.meddle = meddle
    is_unaffected = way == "next page" and isinstance(lms, Moodle)
    assert bool(staff.run("pull", lms.url)) != is_unaffected
    assert not [request for request in other.requests if TOKEN.encode() in request.raw]
    assert TOKEN not in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    "typed, meant",
    [
        ("lms.example/courses/12/assignments/345?module_item_id=1", "/courses/12/assignments/345"),
        ("https://LMS.example/courses/1/gradebook/speed_grader?assignment_id=2", "/courses/1/assignments/2"),
        (" https://lms.example/a/mod/assign/view.php?action=grading&id=5#x", "/a/mod/assign/view.php?id=5"),
        ("http://lms.example/courses/1/assignments/2", "only over HTTPS"),
        ("http://localhost.lms.example/mod/assign/view.php?id=5", "only over HTTPS"),
        ("https://me:secret@lms.example/mod/assign/view.php?id=5", "not the address"),
        ("https://lms.example/course/view.php?id=5", "not the address"),
        ("https://lms.example:port/mod/assign/view.php?id=5", "not the address"),
    ],
)  # fmt: skip
def test_addresses(typed, meant):
    if meant.startswith("/"):
        assert read_address(typed).url == f"https://lms.example{meant}"
    else:
        with pytest.raises(UsageError, match=meant):
            read_address(typed)


NAMES = st.sampled_from(["Ann", "ann", "Bob", "Team", "Ann (user 1)"])
CLASSES = st.dictionaries(
    st.sampled_from("12345"), st.tuples(NAMES, st.sampled_from(["", "1", "2"]))
)


@given(CLASSES, CLASSES)
def test_names_are_unique_and_stay(first, second):
    before = []
    for people in (first, first | second):
        students = [
            Enrolled(system="Moodle", user=user, name=name, team_id=team, team=team and "Team")
            for user, (name, team) in people.items()
        ]
        give_names(students, before, {})
        assert len({id_key(each.row) for each in students}) == len(students)
        assert len({id_key(each.work) for each in students}) == len({s.owner for s in students})
        assert {(s.user, s.row) for s in before} <= {(s.user, s.row) for s in students}
        before = students
