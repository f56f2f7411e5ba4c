"""Nothing that the checks keep of one student's answers reaches the next student."""

import pytest
from support import shares, small_judge, unsettled, write

# Ways to write a helper `get` that asks the student's code only once.
HELPERS = {
    "functools": "@functools.cache\ndef get(): return answers.value()",
    "a wrapped cache": "def logged(f): return lambda: f()\n@logged\n@functools.lru_cache(1)\ndef get(): return answers.value()",
    "a cached method": "class C:\n    @classmethod\n    @functools.cache\n    def get(cls): return answers.value()\ndef get(): return C.get()",
    "a cached property": "class C:\n    @functools.cached_property\n    def v(self): return answers.value()\nc = C()\ndef get(): return c.v",
    "a global": "V = None\ndef get():\n    global V\n    V = V or answers.value()\n    return V",
    "a class attribute": "class C: v = None\ndef get():\n    C.v = C.v or answers.value()\n    return C.v",
    "a new class attribute": "class C(abc.ABC): pass\ndef get():\n    C.v = getattr(C, 'v', 0) or answers.value()\n    return C.v",
    "a default argument": "def get(known={}): return known.setdefault(0, answers.value())",
    "a function's attribute": "def get(): return vars(get).setdefault('v', answers.value())",
    "a closure": "def once(f):\n    known = {}\n    return lambda: known.setdefault(0, f())\nget = once(lambda: answers.value())",
    "nonlocal": "def make():\n    v = 0\n    def get():\n        nonlocal v\n        v = v or answers.value()\n        return v\n    return get\nget = make()",
    "a helper that is imported late": "def get():\n    from .late import KNOWN\n    return KNOWN.setdefault(0, answers.value())",
}  # fmt: skip


@pytest.mark.parametrize("helper", HELPERS)
def test_a_helper_forgets_the_last_student(tmp_path, helper):
    checks = f"import abc, functools\nimport answers\n{HELPERS[helper]}\n"
    checks += "def test_value(): assert get() == 1\n"
    write(tmp_path, {"assignments/small/checks/late.py": "KNOWN = {}"})
    with small_judge(tmp_path, checks, "def value(): return 1") as judge:
        found = [shares(unsettled(judge, f"def value(): return {n}")) for n in (1, 2, 1)]
    assert found == [{"value": 1}, {"value": 0}, {"value": 1}]


@pytest.mark.parametrize("effect", ["C.v = 1", "global V; V = 1", "KNOWN[0] = 1"])
def test_what_a_fixture_sets_up_is_there_for_each_student(tmp_path, effect):
    checks = f"""
        import pytest
        import answers
        class C: v = 0
        V, KNOWN = 0, {{}}

        @pytest.fixture(scope="session")
        def ready():
            {effect}
            return True

        def test_value(ready): assert answers.value() == C.v + V + len(KNOWN)
        """
    with small_judge(tmp_path, checks, "def value(): return 1") as judge:
        found = [shares(unsettled(judge, f"def value(): return {n}")) for n in (1, 0, 1)]
    assert found == [{"value": 1}, {"value": 0}, {"value": 1}]
