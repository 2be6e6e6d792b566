"""`shiftalign remap`"""


def test_remap_carries_gold_to_another_segmentation(cli, write):
    old = write("old", "清华 大学 毕业生 ||| Tsinghua University graduates\n")
    new = write("new", "清华大学 毕业 生 ||| tsinghua university graduates\n")
    assert cli("remap", write("gold", "0-0 1p1 2-2\n"), old, new).stdout == "0-0 0p1 1-2 2-2\n"
    from_one = write("gold", "1-1 2p2\n"), old, new
    assert cli("remap", *from_one, "--gold-base", 1).stdout == "0-0 0p1\n"
    assert "pass --gold-base 1" in cli("remap", *from_one).stderr
    other = write("other", "北京 大学 毕业生 ||| Tsinghua University graduates\n")
    assert (
        "line 1: the source differs"
        in cli("remap", write("gold", "0-0"), old, other, status=1).stderr
    )
