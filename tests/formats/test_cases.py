from longreach.core.case import Case
from longreach.formats.cases import case_line, parse_cases


def test_many_lines_read_back_as_they_were_whatever_their_names_hold():
    first = Case("a/0/8", "a", "0", None, 8, 0.5, 7, 5, 2, "Who, me?", ["x, y"], ["x"], None)
    cases = [
        each._replace(length=length, tokens=length - 1)
        for each in (
            first,
            first._replace(group="g", rivals=["y"]),
            first._replace(id="a,b,c,d,e,f,g,h,i,j", answers=["z"]),
            first._replace(variant="topic=on,name=new"),
            first._replace(item='",[1,2],"', evidence_tokens=3),
        )
        for length in (8, 16)
    ]
    found = parse_cases(b"".join(map(case_line, cases)))
    assert found == cases
    assert {type(case) for case in found} == {Case}
    assert found[2].rivals is found[3].rivals
