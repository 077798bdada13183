import pandas as pd

from figures.tables.latex import latex_table
from figures.tables.markdown import escape, markdown_table
from figures.tables.table import Table


def test_an_authors_math_passes_through_but_datas_dollars_do_not():
    table = Table(pd.DataFrame({"name": ["ours", "$x$"]})).relabelled({"ours": r"Ours_1 $\alpha$ 5%"}.get)
    assert r"Ours\_1 $\alpha$ 5\% \\" + "\n" + r"\$x\$ \\" in latex_table(table)
    assert r"Ours_1 $\alpha$ 5%" in markdown_table(table) and r"\$x\$" in markdown_table(table)


def test_markdown_cannot_be_steered_by_a_name():
    assert escape("[a](b) <i> *c* _d_ e_f | @me\n# g") == r"\[a\](b) &lt;i> \*c\* \_d\_ e_f \| \@me # g"
