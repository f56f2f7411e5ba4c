"""A notebook's magics are read as IPython reads them."""

import ast
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.harness.magics import plain_cell
from autograder.harness.notebook import exported_text, notebook_text, written_modules

ipython = pytest.importorskip("IPython.core.inputtransformer2").TransformerManager()

MAGICS = [
    "!ls",
    "!!ls -l",
    '!echo "it\'s ("',
    "!pip install \\\n  tqdm",
    "%matplotlib inline",
    "%cd /content",
    "len?\n",
    "?len",
    "os.path??",
    "%time?",
    "files = !ls",
    "a, b = !ls",
    "d['k'] = !ls",
    "x.y = %pwd",
    "%timeit f(1)",
    "%time x = f(1)\n",
    "y = %time f(2)",
    "%time !ls",
    "%time %run a.py",
    "%run a.py",
    '%run -i "my file.py" 3',
    "%run \\\n a.py",
]
PYTHON = ["x = 1", "y = x % 2", "z = x != y", "f(a, b=1)", "# it's !not %a magic", "x %= 2", ""]
PYTHON += ["x = (a\n% b)", "x = [a\n!= b]", "x = a \\\n% b", "f(s='!', t=\"%d\")  # why?"]
magics = st.sampled_from([magic.strip("\n") for magic in MAGICS])
texts = st.lists(magics | st.sampled_from(["(", "#", "why?", "\\\\"]), max_size=3).map("\n".join)
strings = st.tuples(st.sampled_from(["'''", '"""']), texts).map(
    lambda parts: "s = {0}\n{1}\n{0}".format(*parts)
)
lines = st.lists(magics | strings | st.sampled_from(PYTHON), min_size=1, max_size=4)
blocks = lines.map(lambda body: "\n    ".join(["if x:", "x = 2", *body]))
cells = st.tuples(
    st.sampled_from(["", "", "", "\n", "%%time\n", "%%capture out\n%%time\n", "%%bash\n", "%%timeit\n"])
    | st.sampled_from(["%%writefile a.py\n", "\n%%file -a b.txt\n"]),
    st.lists(lines.map("\n".join) | blocks, min_size=1, max_size=3).map("\n".join),
).map("".join)  # fmt: skip


class WhatRuns(ast.NodeTransformer):
    """Leaves of IPython's calls what the kit promises: timed code, `%run` and `%%writefile`."""

    def visit_Expr(self, node):
        if not ast.unparse(node.value).startswith("get_ipython()"):
            return node
        name, *rest = [argument.value for argument in node.value.args]
        if name in ("time", "capture"):
            code = as_ipython_runs(rest[-1])
            if isinstance(node, ast.Assign):
                return ast.parse(f"{ast.unparse(node.targets[0])} = {code}").body
            return ast.parse(code).body
        if name in ("run", "writefile", "file"):
            node.value.args[0].value = name.replace("writefile", "file")
            node.value.args[1].value = rest[0].strip()
            return node
        return ast.Pass()

    visit_Assign = visit_Expr


def what_runs(code):
    tree = WhatRuns().visit(ast.parse(code))
    for node in ast.walk(tree):
        if hasattr(node, "body"):
            node.body = [part for part in node.body if not isinstance(part, ast.Pass)]
    return ast.unparse(tree)


def as_ipython_runs(cell):
    return what_runs(ipython.transform_cell(cell))


@given(cells)
def test_the_same_code_runs_as_in_ipython_on_the_same_lines(cell):
    plain = plain_cell(cell)
    assert what_runs(plain) == as_ipython_runs(cell)
    assert plain.count("\n") == cell.count("\n")


@given(st.text("!%?=\\\n '\"()#xtime", max_size=30))
def test_any_text_keeps_its_lines(cell):
    assert plain_cell(cell).count("\n") == cell.count("\n")


def test_a_magic_inside_a_string_stays_beside_a_real_one():
    names = {}
    exec(plain_cell('!echo "(\ntext = """\n!wow\n%great\nreally?\n"""'), names)
    assert names["text"] == "\n!wow\n%great\nreally?\n"


@pytest.mark.parametrize(
    "text",
    [
        notebook_text(json.dumps({"cells": [{"source": "%%writefile a.py\nx = 1\n\ny = 2"}]})),
        exported_text("# %%writefile a.py\n# x = 1\n# \n# y = 2\n"),
        exported_text(ipython.transform_cell("%%writefile a.py\nx = 1\n\ny = 2")),
        exported_text(ipython.transform_cell("%%time\n%%writefile a.py\nx = 1\n\ny = 2")),
    ],
    ids=["notebook", "Colab's export", "Jupyter's export", "timed"],
)
def test_a_written_module_is_found_in_every_form(text):
    assert written_modules({"work.ipynb": text.encode()}) == {"a.py": b"x = 1\n\ny = 2\n"}
