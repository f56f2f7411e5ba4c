"""What a feedback page says, for results and grades that are made up here."""

from datetime import UTC, datetime

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from support import TOY

from autograder.course import Course
from autograder.harness.checking.results import ItemResult, Outcome, Problem
from autograder.harness.protocol.messages import Error
from autograder.harness.spec import Item, Spec
from autograder.intake.layouts import Sender
from autograder.policy.grades import Grade, Topic, Work
from autograder.policy.rulings import Rulings
from autograder.policy.scoring import Scorer
from autograder.reports.explanations import automatic_points, from_checks
from autograder.reports.feedback import Feedback
from autograder.store.records import STYLE, Attempt, CodeLine, Decisions, Deduction, Mark, Result

CODE = Item("code", "The code", 10, file="words.py")
ESSAY = Item("essay", "The essay", 5, file="words.py", manual=True)
ENTRY = {"id": "1", "author": "ta", "time": datetime(2027, 1, 1, tzinfo=UTC)}


def check(passes, title="A check.", **fields):
    return Outcome(title, title, problem=None if passes else Problem("wrong", "Wrong."), **fields)


HALF = ItemResult([check(True), check(False)])


def mark(item, points=None, **fields):
    return Mark(**ENTRY, student="one", item=item, points=points, version="v1", **fields)


def feedback(items):
    assignment = Course(TOY).assignment("words")
    total = sum(item.points for item in items)
    assignment.spec = Spec(title="Test", points=total, files=["words.py"], items=items)
    return Feedback(assignment)


def result_with(results, **fields):
    return Result(student="one", attempt="a", key="", items=results, **fields)


def page(results, *marks, items=(CODE, ESSAY), rulings=(), skipped=(), **fields):
    result = result_with(results, skipped=list(skipped))
    attempt = Attempt(student="one", id="a", contents="", version="1", sender=Sender("one"))
    work = Work("one", attempt, attempt, None, Decisions(student="one"), result.shares())
    work.doubts = {id: graded.review for id, graded in results.items() if graded.review}
    grade = Grade("one", own=work, work=work, **fields)
    spec = Spec(title="Test", points=sum(i.points for i in items), files=["words.py"], items=items)
    Scorer(spec, Rulings(rulings), 10).score(grade, list(marks))
    vars(grade).update({name: value for name, value in fields.items() if "slip" in name})
    return BeautifulSoup(feedback(list(items)).page(grade, result), "html.parser")


def words(soup, selector="header, header ~ *"):
    return " ".join(" ".join(part.get_text(" ") for part in soup.select(selector)).split())


def test_four_of_seven_checks_and_no_points_is_explained():
    outcomes = [check(True)] * 4 + [check(False, hidden=True)] * 3
    text = words(page({"code": ItemResult(outcomes)}))
    assert "4 of 7 checks pass: 4/7 of 10 points is 5.71. But 0 of 3 hidden checks pass" in text
    assert "2 × 0/3 of 10 is 0." in text and "test.py will not show it" in text


@given(
    st.lists(st.tuples(st.booleans(), st.booleans(), st.sampled_from([0, 0.5, 1, 3])), min_size=2)
)
def test_the_arithmetic_always_ends_in_the_score(checks):
    graded = ItemResult([check(passes, hidden=h, weight=w) for passes, h, w in checks])
    assert from_checks(CODE, graded).endswith(f" is {automatic_points(CODE, graded):g}.")


def test_a_known_penalty_is_taken_from_the_score_so_far():
    soup = page({"code": HALF}, days_late=2, penalty_rate=0.2)
    assert words(soup, ".score") == "4 / 15 so far"
    assert words(soup, ".sums") == (
        "Sum of the items 5 Handed in 2 days late, which costs 20% of the score. −1 Total so far 4"
    )


def test_a_penalty_that_is_not_known_yet_is_announced():
    text = words(page({"code": HALF}, mark("essay", 5), doubts={Topic.TIME: "No time."}))
    assert "not yet known whether a late penalty applies" in text and "question mark" not in text


@pytest.mark.parametrize(
    "fields, sentence",
    [
        ({"slip_days_left": 3}, "You have 3 slip days left"),
        ({"days_late": 1, "slip_days_used": 1}, "with 1 slip day used, which costs no points"),
        (
            {"days_late": 3, "slip_days_used": 2, "penalty_rate": 0.1},
            "2 slip days used, which costs 10%",
        ),
        ({"days_late": 2, "fixed_penalty": 3}, "2 days late, which costs 3 points. −3"),
        ({"days_late": 1, "penalty_taken_by": "Moodle"}, "Moodle takes any penalty"),
    ],
)
def test_slip_days_and_penalties_that_others_take(fields, sentence):
    assert sentence in words(page({"code": HALF}, **fields))


def test_an_item_that_staff_raised_to_full_marks_needs_no_fixing():
    text = words(page({"code": HALF}, mark("code", 10)))
    assert "What to fix" not in text and "The checks gave 5." in text
    assert "The course staff changed it to 7." in words(
        page({"code": HALF}, mark("code", 7)), ".card"
    )


def test_nothing_waits_for_a_person_once_the_total_is_set():
    results = {"code": ItemResult([check(False)], review="It is slow.")}
    assert words(page(results)).count("A person will") == 3
    text = words(page(results, mark("total", 12), days_late=1, penalty_rate=0.1))
    assert "person" not in text and "?" not in text and "late" not in text
    assert "12 / 15" in text and "set by the course staff" in text


def test_deductions_and_comments_on_lines_are_shown_and_add_up():
    rubric = [
        Deduction(**ENTRY, key="e", item="essay", points=-2, comment="no evidence <b>given"),
        Deduction(**ENTRY, key="s", item=STYLE, points=-1, comment="long lines"),
    ]
    marks = [
        mark("essay", full=True, deductions=("e",)),
        mark(STYLE, deductions=("s",)),
        mark("", comment="Why sort?", on_line=CodeLine("words.py", 0, 7, "  rows.sort()")),
    ]
    soup = page({"code": HALF}, *marks, rulings=rubric)
    assert "−2 no evidence <b>given 3 / 5" in words(soup, ".items")
    assert words(soup, ".sums") == "Sum of the items 8 Style: -1, long lines. −1 Total 7"
    assert "words.py, line 7 rows.sort() Why sort?" in words(soup)


def test_a_secret_check_shows_its_title_and_nothing_else():
    error = Error("SECRET", "SECRET", file="words.py", line=1)
    texts = dict.fromkeys(["expected", "actual", "compared", "difference", "chatter"], "SECRET")
    problem = Problem("unsure", "SECRET", ["SECRET"], {"SECRET": "SECRET"}, error=error, **texts)
    secret = Outcome("SECRET", "Handles ties.", problem=problem, secret=True)
    for outcomes in ([secret], [secret, check(True)], [check(False), secret]):
        for review in ("", "SECRET"):
            soup = page({"code": ItemResult(outcomes, review)}, skipped=[error])
            assert "SECRET" not in str(soup)
            assert "Handles ties." in words(soup) or len(outcomes) == 1


def test_the_public_page_has_no_points_and_no_hidden_check():
    slow = Outcome("x", "HIDDEN", hidden=True, problem=Problem("overrun", "HIDDEN"))
    outcomes = [
        check(True),
        check(False, "Public title."),
        check(True, "HIDDEN", secret=True),
        slow,
    ]
    result = result_with({"code": ItemResult(outcomes, review="HIDDEN")})
    html = feedback([CODE, ESSAY]).public_page("one", result)
    text = words(BeautifulSoup(html, "html.parser"))
    assert "HIDDEN" not in html and "Public title." in text and "This is not a grade" in text
    assert "1 / 2" in text and "/ 10" not in text and "/ 15" not in text


def many_items():
    """300 items of one check each: 40 meet one error, 20 are wrong and 20 fail in secret."""
    error = Error("ImportError", "no module named tools", file="words.py", line=1)
    problems = [Problem("raised", "It raised ImportError.", error=error)] * 40
    problems += [
        Problem("wrong", "Wrong.", [f"f({n})"], expected="1", actual="2") for n in range(40)
    ]
    problems += [None] * 220
    items = [Item(f"test_{n}", f"Case {n}", 1, file="words.py") for n in range(300)]
    outcomes = (Outcome(i.id, i.title, problem=p) for i, p in zip(items, problems, strict=True))
    results = {outcome.id: ItemResult([outcome]) for outcome in outcomes}
    for n in range(60, 80):
        results[f"test_{n}"].outcomes[0].secret, items[n].title = True, "Hidden"
    return page(results, items=items)


def test_hundreds_of_items_are_summed_up_and_those_with_one_cause_share_a_card():
    soup = many_items()
    text = words(soup)
    assert "80 of 300 items are not right: 0 of 80 points" in text
    assert "220 of 300 items are right: 220 of 220 points" in text
    assert "39 more items, worth 39 points, fail at the same place" in text
    assert "19 more items, worth 19 points, fail on the same function" in text
    assert len(soup.select(".card")) == 2 and "20 hidden checks do not pass" in text
    assert "Hidden (20 of them) A hidden check, whose details are not shown. 0 / 20" in text
    assert all(soup.find(id=link["href"][1:]) for link in soup.select("a"))
