"""The parts of Canvas's replies that the kit reads, under Canvas's own names."""

from datetime import datetime
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

Time = Annotated[datetime, Meta(tz=True)]


class Assignment(Struct):
    id: int
    name: str = ""
    due_at: Time | None = None
    points_possible: float | None = None
    grading_type: str = "points"
    group_category_id: int | None = None
    grade_group_students_individually: bool | None = False
    anonymous_grading: bool | None = False
    anonymize_students: bool | None = None  # false again once the grades are posted
    post_manually: bool | None = False
    moderated_grading: bool | None = False
    grades_published: bool | None = False


class User(Struct):
    name: str = ""
    sis_user_id: str | None = None
    login_id: str | None = None
    email: str | None = None


class Group(Struct):
    id: int | None = None
    name: str | None = None


class Member(Struct):
    id: int


class CurrentGroup(Struct):
    id: int
    group_category_id: int | None = None
    users: list[Member] = []


class Attachment(Struct):
    id: int
    size: int | None = None
    url: str | None = None
    display_name: str | None = None
    filename: str = ""  # with percent signs for unusual letters


class Comment(Struct):
    id: int = 0
    author_id: int | None = None
    comment: str | None = ""


class Submission(Struct):
    user_id: int
    id: int = 0
    anonymous_id: str | None = None
    user: User | None = None
    group: Group | None = None
    attempt: int | None = None
    submitted_at: Time | None = None
    cached_due_date: Time | None | UnsetType = UNSET
    attachments: list[Attachment] | None = None
    body: str | None = None
    excused: bool | None = False
    late: bool | None = False
    late_policy_status: str | None = None
    seconds_late: float | None = None
    score: float | None = None  # after Canvas's late penalty
    entered_score: float | None = None
    points_deducted: float | None = None
    posted_at: str | None = None
    submission_comments: list[Comment] | None = None


class Upload(Struct):
    id: int
