"""`autograder data`, on made-up data sets and a server on loopback."""

import csv
import hashlib
import io
import json
import os
import runpy
import shutil
import subprocess
import sys
import tarfile
import threading
import zipfile
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import msgspec
import pytest

from autograder.course import Course, data
from autograder.harness.spec import UsageError

KIT = Course(Path(__file__).parents[2])
WORDS = {"text/a.txt": b"\xef\xbb\xbfone\r\ntwo\r\n", "b.txt": b"three"}
EVERYTHING = {"top/(.*)": r"\1"}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def read(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def digest(files):
    return sha256("".join(f"{sha256(files[name])}  {name}\n" for name in sorted(files)).encode())


def pack(kind, files, prefix="top/"):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as zipped:
            for name, content in files.items():
                zipped.writestr(prefix + name, content)
    else:
        with tarfile.open(fileobj=buffer, mode=f"w:{kind}") as tar:
            for name, content in files.items():
                entry = tarfile.TarInfo(prefix + name)
                entry.size = len(content)
                tar.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def recipe(files, url="unused:"):
    sources = [{"file": n, "url": f"{url}/{n}", "sha256": sha256(c)} for n, c in files.items()]
    return {"digest": digest(files), "source": sources}


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(k)} = {toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value)


def define(course, name="words", files=WORDS, url="unused:", **fields):
    about = dict.fromkeys(["title", "credit", "licence", "homepage", "sample"], "made up")
    about |= recipe(files, url) | msgspec.to_builtins(fields)
    text = "".join(f"{key} = {toml(value)}\n" for key, value in about.items()).encode()
    write(course.root / "datasets" / name, {"dataset.toml": text})
    return course.root / "data" / name


def define_archive(course, unpack=EVERYTHING):
    return define(course, source=[{"file": "words.arc", "url": "unused:", "unpack": unpack}])


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path / "course")


@pytest.fixture
def copies(tmp_path):
    (tmp_path / "copies").mkdir()
    return tmp_path / "copies"


@pytest.fixture
def server(monkeypatch):
    """Serves WORDS under /good, and misbehaves under other prefixes."""
    done = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            _, mood, name = self.path.split("/", 2)
            if mood == "silent":
                done.wait()
            elif mood == "missing":
                self.send_error(404)
            else:
                body = b"<html>Please log in" if mood == "wrong" else WORDS[name]
                self.send_response(200)
                if mood != "unsized":
                    self.send_header("Content-Length", str(len(body) + (mood == "short")))
                self.end_headers()
                self.wfile.write(body)

    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        done.set()
        httpd.shutdown()


def test_files_are_found_at_any_depth_and_told_from_namesakes(course, copies):
    target = define(course)
    write(copies, {"a.txt": b"a namesake", "x/y/a.txt": WORDS["text/a.txt"], "z/b.txt": b"three"})
    data.prepare(course, [], copies)
    assert read(target) == WORDS


def test_a_file_is_found_under_the_name_in_its_url(course, copies):
    source = {"file": "b.txt", "url": "unused:/v1.csv"}
    target = define(course, files={"b.txt": b"three"}, source=[source])
    write(copies, {"v1.csv": b"three"})
    data.prepare(course, [], copies)
    assert read(target) == {"b.txt": b"three"}


@pytest.mark.parametrize("kind", ["zip", "gz", "xz"])
def test_any_archive_with_the_wanted_members_passes(course, copies, kind):
    target = define_archive(course, {r"top/(.*\.txt)": r"\1"})
    write(copies, {"words.arc": pack(kind, WORDS | {"extra.bin": b"?"}, "./top/")})
    data.prepare(course, [], copies)
    assert read(target) == WORDS


@pytest.mark.parametrize("kind", ["zip", "gz", "xz"])
@pytest.mark.parametrize("damage", ["empty", "cut", "garbled", "partial", "altered"])
def test_a_bad_archive_is_named_and_leaves_what_was_there(course, copies, kind, damage):
    target = define_archive(course)
    write(target, {"mine.txt": b"keep"})
    whole = pack(kind, WORDS)
    bad = {
        "empty": b"",
        "cut": whole[: len(whole) // 2],
        "garbled": whole[:44] + b"\xff" * 20 + whole[64:],
        "partial": pack(kind, {"b.txt": b"three"}),
        "altered": pack(kind, WORDS | {"b.txt": b"four"}),
    }
    write(copies, {"words.arc": bad[damage]})
    with pytest.raises(UsageError, match=r"words was not prepared.*words\.arc"):
        data.prepare(course, [], copies)
    assert read(target) == {"mine.txt": b"keep"}
    assert not list(target.parent.glob("*.partial"))


@pytest.mark.parametrize("kind", ["zip", "gz"])
@pytest.mark.parametrize("absolute", [False, True])
def test_members_cannot_escape(course, copies, tmp_path, kind, absolute):
    define_archive(course)
    name = (tmp_path / "escaped").as_posix() if absolute else "../../../escaped"
    write(copies, {"words.arc": pack(kind, {name: b"!"})})
    with pytest.raises(UsageError, match="outside"):
        data.prepare(course, [], copies)
    assert not list(tmp_path.rglob("escaped"))


def test_links_in_an_archive_are_not_made(course, copies, tmp_path):
    target = define_archive(course)
    write(tmp_path / "plain", WORDS)
    with tarfile.open(copies / "words.arc", "w") as tar:
        link = tarfile.TarInfo("top/text")
        link.type, link.linkname = tarfile.SYMTYPE, str(copies)
        tar.addfile(link)
        tar.add(tmp_path / "plain", "top")
    data.prepare(course, [], copies)
    assert read(target) == WORDS
    assert not (copies / "a.txt").exists()


def test_every_failure_is_reported_and_stops_no_other_set(course, copies):
    define(course, "absent", {"c.txt": b""})
    define(course, "altered", WORDS | {"b.txt": b"four"})
    define(course, "broken", title=3)
    target = define(course)
    write(copies, WORDS)
    with pytest.raises(UsageError) as caught:
        data.prepare(course, [], copies)
    absent, altered, broken = str(caught.value).splitlines()
    assert "no c.txt under" in absent
    assert "b.txt" in altered and "a.txt" not in altered
    assert "dataset.toml" in broken
    assert [path for path in target.parent.iterdir() if path.is_dir()] == [target]


def test_wrong_arguments_are_explained(course, copies):
    define(course)
    with pytest.raises(UsageError, match="no data set 'wrods'. Choose from: words"):
        data.prepare(course, ["wrods"], copies)
    with pytest.raises(UsageError, match="not a folder"):
        data.prepare(course, [], copies / "nowhere")


def test_intact_data_is_kept_and_damaged_data_is_mended(course, copies, capsys):
    target = define(course)
    write(target, WORDS)
    data.prepare(course, [], copies)
    assert "already prepared" in capsys.readouterr().out
    write(target, {"b.txt": b"edited", "stray.txt": b""})
    write(copies, WORDS)
    data.prepare(course, [], copies)
    assert read(target) == WORDS


def test_an_interrupt_at_the_last_moment_leaves_what_was_there(course, copies, monkeypatch):
    target = define(course)
    write(target, {"mine.txt": b"keep"})
    write(copies, WORDS)
    rename = Path.rename

    def interrupted(path, to):
        if read(path) == WORDS:
            raise KeyboardInterrupt
        return rename(path, to)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        data.prepare(course, [], copies)
    assert read(target) == {"mine.txt": b"keep"}
    assert not list(target.parent.glob("*.partial"))


def test_leftovers_of_a_killed_run_are_discarded(course, copies):
    target = define(course)
    write(target.with_name(".words.partial"), {"upstream/half.txt": b"ha"})
    write(copies, WORDS)
    data.prepare(course, [], copies)
    assert read(target) == WORDS


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_others_cannot_write_whatever_the_umask(course, copies):
    target = define(course)
    write(copies, WORDS)
    previous = os.umask(0)
    try:
        data.prepare(course, [], copies)
    finally:
        os.umask(previous)
    assert not [p for p in (target.parent, target, *target.rglob("*")) if p.stat().st_mode & 0o22]


def test_a_script_converts_the_upstream_files(course, copies):
    target = define(course, files={"b.txt": b"3"}, digest=digest({"double.txt": b"6"}))
    script = (
        b"def prepare(upstream, out):\n"
        b"    (out / 'double.txt').write_text(str(2 * int((upstream / 'b.txt').read_text())))\n"
    )
    write(course.root / "datasets/words", {"prepare.py": script})
    write(copies, {"b.txt": b"three"})
    with pytest.raises(UsageError, match=r"prepare\.py failed on .*b\.txt"):
        data.prepare(course, [], copies)
    write(copies, {"b.txt": b"3\r\n"})
    data.prepare(course, [], copies)
    assert read(target) == {"double.txt": b"6"}


def test_an_alternative_is_preferred_when_present_and_then_kept(course, copies):
    larger = {"all.txt": b"one two three four"}
    target = define(course, alternative=[recipe(larger)])
    write(copies / "small", WORDS)
    data.prepare(course, [], copies)
    assert read(target) == WORDS
    write(copies, larger)
    data.prepare(course, [], copies)
    assert read(target) == larger
    data.prepare(course, [], copies / "small")
    assert read(target) == larger


def test_an_alternative_without_a_digest_is_held_to_its_sources(course, copies, capsys):
    larger = {"all.txt": b"one two three four"}
    target = define(course, alternative=[recipe(larger) | {"digest": ""}])
    write(copies, {"all.txt": b"one two"})
    with pytest.raises(UsageError, match=r"all\.txt\. Its SHA-256"):
        data.prepare(course, [], copies)
    assert not target.exists()
    write(copies, larger)
    write(copies / "small", WORDS)
    data.prepare(course, [], copies)
    data.prepare(course, [], copies / "small")
    assert "already prepared" in capsys.readouterr().out
    write(target, {"all.txt": b"edited"})
    data.prepare(course, [], copies)
    assert read(target) == larger


def test_the_default_edition_needs_a_digest(course, copies):
    define(course, digest="")
    write(copies, WORDS)
    with pytest.raises(UsageError, match=digest(WORDS)):
        data.prepare(course, [], copies)


@pytest.mark.parametrize(("full", "sizes"), [(False, [1200, 300, 600]), (True, [300, 150, 600])])
def test_divar_hides_a_balanced_split_of_unseen_ads(copies, tmp_path, full, sizes):
    # The last 300 ads repeat the first 300.
    ads = [(f"میز {n % 1800}", 'نو،\n"سالم", ارزان', f"class {n % 6}") for n in range(2100)]
    header = ("title", "description", "categories")
    tables = {"divar_train.csv": [header, *ads[:1800]], "divar_test.csv": [header, *ads[1800:]]}
    if full:
        columns = [
            "",
            "archive_by_user",
            "brand",
            "cat1",
            "cat2",
            "cat3",
            "city",
            "created_at",
            "desc",
            "id",
            "image_count",
            "mileage",
            "platform",
            "price",
            "title",
            "type",
            "year",
        ]
        records = [dict(zip(["title", "desc", "cat1"], ad, strict=True)) for ad in ads]
        rows = [[record.get(column, "") for column in columns] for record in records]
        tables = {"divar_posts_dataset.csv": [columns, *rows]}
    for name, table in tables.items():
        with (copies / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(table)
    write(copies, {"persian_stopwords.txt": "و\nاز\n\ufeffو".encode()})
    prepare = runpy.run_path(str(KIT.root / "datasets/divar/prepare.py"))["prepare"]
    prepare.__globals__.update(FULL_TRAIN=300, FULL_VALIDATION=150)
    prepare(copies, tmp_path)
    splits = []
    for name in "trainset", "validationset", "hidden":
        with (tmp_path / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            first, *rest = map(tuple, csv.reader(file))
        assert first == ("title", "desc", "cat1")
        assert set(rest) <= set(ads)
        splits.append(rest)
    train, validation, hidden = splits
    assert list(map(len, splits)) == sizes
    assert list(Counter(ad[2] for ad in hidden).values()) == [100] * 6
    assert not set(hidden) & set(train + validation)
    assert (tmp_path / "stopwords.txt").read_bytes() == "و\nاز\n".encode()


@pytest.mark.parametrize("mood", ["good", "unsized"])
def test_download(course, server, mood):
    target = define(course, url=f"{server}/{mood}")
    data.prepare(course, ["words"], None)
    assert read(target) == WORDS


@pytest.mark.parametrize(
    ("mood", "message"),
    [("missing", "404"), ("short", "13 of 14 bytes"), ("silent", "timed out"), ("wrong", "digest")],
)
def test_failed_download(course, server, monkeypatch, mood, message):
    if mood == "silent":
        monkeypatch.setattr("autograder.course.data_sources.TIMEOUT_SECONDS", 0.1)
    target = define(course, url=f"{server}/{mood}")
    with pytest.raises(UsageError, match=message):
        data.prepare(course, [], None)
    assert not target.exists()


def test_the_imdb_rules_cut_down_the_full_archive(course, copies):
    kept = ["train/pos/12499_7.txt", "test/neg/0_2.txt", "test/pos/99_10.txt", "test/pos/101_9.txt"]
    rest = ["test/pos/102_8.txt", "test/neg/1000_3.txt", "train/unsup/0_0.txt", "test/urls_pos.txt"]
    wanted = dict.fromkeys(["imdb.vocab", *(f"sentiment_data/{name}" for name in kept)], b"x")
    target = define(course, files=wanted, source=data.manifest(KIT, "imdb").sources)
    members = dict.fromkeys(["imdb.vocab", "README", *kept, *rest], b"x")
    write(copies, {"aclImdb_v1.tar.gz": pack("gz", members, "aclImdb/")})
    data.prepare(course, [], copies)
    assert read(target) == wanted


@pytest.mark.parametrize("name", sorted(p.parent.name for p in KIT.root.glob("datasets/*/*.toml")))
def test_each_set_has_a_digest_and_a_sample_labelled_synthetic(name):
    about = data.manifest(KIT, name)
    assert len(bytes.fromhex(about.digest)) == 32
    assert "synthetic" in about.sample.lower()
    assert read(KIT.root / "datasets" / name / "sample")


@pytest.mark.parametrize("name", ["novels", "imdb", "divar"])
def test_samples_are_what_their_generators_write(tmp_path, name):
    folder = KIT.root / "datasets" / name
    subprocess.run([sys.executable, shutil.copy(folder / "make_sample.py", tmp_path)], check=True)
    assert read(tmp_path / "sample") == read(folder / "sample")


def test_nltk_loads_the_punkt_sample(course):
    # A copy, because a checkout made under umask 002 is one that NLTK refuses.
    sample = KIT.root / "datasets/punkt/sample"
    target = define(course, files=read(sample))
    data.prepare(course, [], sample)
    script = (
        "import nltk\n"
        "for language in 'english', 'french', 'spanish':\n"
        "    print(nltk.sent_tokenize('Dr. Paz came. We left.', language))"
    )
    environment = os.environ | {"NLTK_DATA": str(target / "nltk_data")}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.splitlines() == ["['Dr. Paz came.', 'We left.']"] * 3
