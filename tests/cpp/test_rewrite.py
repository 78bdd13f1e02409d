"""The vendor's extensions become plain C++, on the same lines."""

import re

import pytest

from ascend_sim.cpp.rewrite import rewrite


def rewritten(code, defines=()):
    text = f'\n# 1 "a.asc"\n{code}'
    new = rewrite(text, defines).text
    assert new.count("\n") == text.count("\n")
    return new.partition('"a.asc"\n')[2]


@pytest.mark.parametrize(
    "kernel",
    ["k", "a::b::k", "::k", "k<half, 8>", "k<A<B<int>>, (1 > 0)> ", "A<int>::k<float>", "(*pointer)", "k\n  <int>\n"],
)
@pytest.mark.parametrize("before", ["", "if (a < b) ", "x = 1;\n", "else "])
def test_a_launch_becomes_a_call(kernel, before):
    new = re.sub(r"<\d{4,}>", "", rewritten(f"{before}{kernel}<<<max(n >> 1, 1), nullptr, s>>>(x, y);"))
    call = f"::sim::launch([&](auto&&... simArguments) {{ {kernel}(simArguments...); }}, max(n >> 1, 1), nullptr, s)"
    assert new == f"{before}{call}(x, y);"


@pytest.mark.parametrize(
    ("given", "passed"),
    [("f(0, 1), 0, __null", "simArgument0, 0, __null"), ("f<1, 0, 2>()", "simArguments..."), ("", "simArguments...")],
)
def test_a_null_pointer_reaches_the_kernel_as_it_was_written(given, passed):
    assert f"{{ k({passed}); }}, 1)({given});" in rewritten(f"k<<<1>>>({given});")


@pytest.mark.parametrize(
    "code",
    [
        'puts("k<<<1>>>(x) __global__ [aicore]");',
        "friend ostream& operator<<<T>(ostream&, A<B<C<T>>>(x));",
        'char c = \'"\'; puts("<<<<<<");',
    ],
)
def test_text_and_operators_are_left_alone(code):
    assert rewritten(code) == code


def test_each_launch_has_its_own_number():
    assert len(set(re.findall(r"launch<(\d+)>", rewritten("k<<<1>>>(); k<<<1>>>();\nk<<<1>>>();")))) == 3


@pytest.mark.parametrize(
    ("marks", "kind"),
    [
        ("__global__", ("0", "0")),
        ("__global__ __vector__", ("0", "1")),
        ("__cube__ __global__", ("1", "0")),
        ('extern "C" __global__ __mix__(1, 2)', ("1", "2")),
        ("template <class T>\n__global__ [aicore] __attribute__((noinline)) __mix__(1,1)", ("1", "1")),
    ],
)
def test_a_kernel_says_what_it_is(marks, kind):
    code = f"__cube__ void declared();\n{marks} void k(uint8_t* x, Pair<int, int> p)\n{{ body(); }}"
    assert rewrite(code).kinds == {kind}
    new = rewritten(code)
    assert f'{{::sim::enterKernel("k", {kind[0]}, {kind[1]}, "x", x);' in new
    assert not re.search("__global__|__cube__|__vector__|__mix__|aicore", new)
    assert ('"x,p"' in new) == ("template" not in marks)


@pytest.mark.parametrize(
    ("defines", "mark", "call"),
    [
        (["HAVE_WORKSPACE"], "", "splitWorkspace(c)"),
        (["HAVE_WORKSPACE", "HAVE_TILING"], "", "splitWorkspace(b)"),
        ([], "__kfc_workspace__", "systemWorkspace(a)"),
    ],
)
def test_the_workspace_is_found(defines, mark, call):
    assert call in rewritten(f"__global__ void k({mark} uint8_t* a, uint8_t* b, uint8_t* c) {{}}", defines)


def test_only_named_pointers_are_shown_as_a_kernel_starts():
    taken = "__gm__ float* __restrict__ a, char*, Of<int*> b, int* const, Of<int>* const c, void (*d)(), int e"
    assert '"a,c", a, c);' in rewritten(f"template <int> __global__ void k({taken}) {{}}")


@pytest.mark.parametrize(
    "code", ["__gm__ int open[4] = {};", "const __gm__ int* many[2] = {};", "void f(const __gm__ int given[4]) {}"]
)
def test_only_a_constant_array_is_a_table(code):
    assert rewritten(code).split() == code.replace("__gm__", " ").split()
