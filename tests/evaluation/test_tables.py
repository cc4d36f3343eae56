from markdown_it import MarkdownIt

from retivas.evaluation.tables import Table

AWKWARD = "[a|b] *c* _d_ `e` <f> $g$ &amp; 50% #1 \\input{h} ~^"


def test_latex_of_a_small_table():
    table = Table("Set_1", [{"source": "a", "dice": 0.5, "roc_auc": float("nan"), "set": "x"}], hidden=["set"])
    assert table.to_latex().splitlines()[1:-1] == [
        r"\caption{Set\_1}",
        r"\begin{tabular}{lr}",
        r"\hline",
        r"source &   dice \\",
        r"\hline",
        r"a      & 0.5000 \\",
        r"\hline",
        r"\end{tabular}",
    ]


def test_a_users_name_stays_text_in_latex():
    assert (
        r"{[}a\textbar{}b{]} {*}c{*} \_d\_ `e` \textless{}f\textgreater{} \$g\$ \&amp; 50\% \#1 "
        r"\textbackslash{}input\{h\} \textasciitilde{}\textasciicircum{} \\"
    ) in Table("", [{"source": AWKWARD}]).to_latex()


def test_a_users_name_stays_text_in_markdown():
    text = Table("", [{"source": AWKWARD, "p_t_test": 1e-9}, {"source": "two\nlines"}]).to_markdown()
    cells = [token.children for token in MarkdownIt().enable("table").parse(text) if token.children]
    assert {part.type for cell in cells for part in cell} == {"text"}
    assert [cell[0].content for cell in cells] == ["source", "p_t_test", AWKWARD, "<0.0001", "two\\nlines"]
