import pytest

from tests.core.uploads import refused, small_blocks, upload

LINES = ["ward,age,temp", "north,71,36.6", "south,45,37.1", "east,63,39", "north,38,36.2"]
CELLS = {
    "ward": ["north", "south", "east", "north"],
    "age": [71, 45, 63, 38],
    "temp": [36.6, 37.1, 39, 36.2],
}
HEADER, BODY = LINES[0] + "\n", "\n".join(LINES[1:]) + "\n"
CLEAN = HEADER + BODY

FORMS = {  # each with a word that its notes must have
    "semicolons": (CLEAN.replace(",", ";"), "semicolons"),
    "semicolons and decimal commas": (CLEAN.replace(",", ";").replace(".", ","), "decimal commas"),
    "tabs": (CLEAN.replace(",", "\t"), "tabs"),
    "pipes": (CLEAN.replace(",", "|"), "pipes"),
    "sep line": ("sep=^\r\n" + CLEAN.replace(",", "^"), ""),
    "windows": (CLEAN.replace("\n", "\r\n") + "\x1a", ""),
    "old mac": (CLEAN.replace("\n", "\r"), ""),
    "doubled returns": (CLEAN.replace("\n", "\r\r\n"), ""),
    "mixed line ends": (CLEAN.replace("\n", "\r\n", 2).rstrip(), ""),
    "padding": (CLEAN.replace(",", " , ").replace("\n", "\xa0\n"), ""),
    "quotes after spaces": ("".join(f'"{x}"\n'.replace(",", '", "') for x in LINES), ""),
    "title": ("Admissions\n\n" + CLEAN, "1 title row"),
    "padded titles": ("Admissions,,\nExported,2024-01-31,\n,,\n" + CLEAN, "2 title rows"),
    "export details": ("Site,North\nBy,Ann\n\n" + CLEAN, "2 title rows"),
    "title with a comma": ("Admissions, 2024\n" + CLEAN.replace(",", ";"), "1 title row"),
    "group names": (",Vitals,\n" + CLEAN, "1 title row"),
    "filled group names": ("Place,Vitals,Vitals\n" + CLEAN, "1 title row"),
    "spaces": (CLEAN.replace(",", " "), "spaces"),
    "aligned": ("".join("{:>7} {:>5}  {:<6}\r\n".format(*x.split(",")) for x in LINES), "spaces"),
    "sqlcmd -W": ((HEADER + "----,---,----\n" + BODY).replace(",", " ") + "\n(4 rows)\n", "4 rows"),
    "units": (HEADER + ",years,°C\n" + BODY, "units"),
    "empty rows": (HEADER + "\n,,\n  \n" + BODY + ",,\n\n", "empty rows"),
    "empty columns": ("".join(f",{x},\n" for x in LINES), "2 columns"),
    "separator after the header alone": (LINES[0] + ",\n" + BODY, ""),
    "totals": (CLEAN + "Total,217,148.9\nMean:,54.25,37.2\n", "'Total'"),
    "totals with no label": (CLEAN + ",217,148.9\n", "sums"),
    "footnote": (CLEAN + "\nSource: the ward's books\n", "Source"),
    "psql": ((HEADER + "-----+---+----\n" + BODY).replace(",", " | ") + "(4 rows)\n\n", "4 rows"),
    "sqlcmd": (HEADER + "----,---,----\n" + BODY + "\n(4 rows affected)\n", "4 rows"),
}


@pytest.mark.parametrize("name", FORMS)
def test_an_ordinary_layout_gives_its_clean_twin(name):
    content, note = FORMS[name]
    result = upload(content)
    assert result.cells == CELLS
    assert note in result.notes


def test_pandas_and_r_exports_need_no_option():
    assert upload(",x\n0,a\n1,b\n").cells == {"column_1": [0, 1], "x": ["a", "b"]}
    assert upload(",x,y\na,b,c\nd,e,f\n").cells["column_1"] == ["a", "d"]
    assert upload("0,1,2\n5,6,7\n8,9,1\n").cells == {"0": [5, 8], "1": [6, 9], "2": [7, 1]}
    written = upload('"","sex","crp"\n"1","F",1e+05\n"2",NA,NA\n')
    assert written.cells == {"column_1": [1, 2], "sex": ["F", None], "crp": [100_000, None]}


@pytest.mark.parametrize(
    ("groups", "header", "names"),
    [
        (",,Visit 1,,Visit 2,", "id,age,BP,HR,BP,HR", "id age BP HR BP_2 HR_2"),
        ("A,A,B,B,C,C", "BP,HR,BP,HR,BP,HR", "BP HR BP_2 HR_2 BP_3 HR_3"),
        ("A,,B,,C,", "BP,HR,BP,HR,BP,HR", "BP HR BP_2 HR_2 BP_3 HR_3"),
        (",,Vitals,,Labs,", "id,age,sbp,hr,na,k", "id age sbp hr na k"),
        ("Who,Who,Vitals,Vitals,Labs,Labs", "ID,AGE,SBP,HR,NA,K", "ID AGE SBP HR NA K"),
    ],
)
def test_a_header_below_group_names_may_repeat_a_name_or_have_sodium(groups, header, names):
    rows = [",".join(str(row * 7 + cell**2) for cell in range(6)) for row in range(9)]
    result = upload("\n".join([groups, header, *rows]))
    assert (list(result.cells), len(result.table)) == (names.split(), 9)


@pytest.mark.parametrize("first", ["Ann,NA,NA,NA", "Ann,NA,x,x", "Ann,unknown,unknown,unknown"])
def test_a_first_patient_with_no_values_is_not_the_header(first):
    result = upload(f"name,,lab,\n{first}\nBo,1,2,3\nCy,4,5,6\n")
    assert result.cells["name"] == ["Ann", "Bo", "Cy"]


def test_what_write_table_writes():
    content = '"ward" "temp"\n"a 1" "day case, ""new""" 36,6\n"b" NA 37\n'
    assert upload(content).cells == {
        "column_1": ["a 1", "b"],
        "ward": ['day case, "new"', None],
        "temp": [36.6, 37],
    }


@pytest.mark.parametrize("options", [{}, {"separator": "space"}])
def test_sqlcmd_cells_may_hold_spaces_or_nothing(options):
    rows = [("id", "ward", "n"), ("-" * 4, "-" * 12, "-" * 4), (1, '"A", B 2', 5), (2, "", "NULL")]
    content = "".join("{:>4} {:<12} {:>4}\r\n".format(*row) for row in rows)
    result = upload(content + "\r\n(2 rows affected)\r\n", **options)
    assert result.cells == {"id": [1, 2], "ward": ['"A", B 2', None], "n": [5, None]}


@pytest.mark.parametrize("options", [{}, {"separator": "space"}])
def test_single_spaces_may_stand_around_an_empty_cell(options):
    with small_blocks():
        result = upload("a b c\n" + "1  3\n4 5 \n 8 9\n" * 100, **options)
    assert result.cells == {
        "a": [1, 4, None] * 100,
        "b": [None, 5, 8] * 100,
        "c": [3, None, 9] * 100,
    }


def test_a_short_line_among_spaces_is_refused():
    with refused("ragged_row", "Line 7 "):
        upload("a   b   c\n" + "1   2   3\n" * 5 + "1       3\n")
    with refused("no_header"):
        upload("  1  83  152\n  2  49  120\n")


@pytest.mark.parametrize(
    "content",
    [
        "chief complaint\nchest pain\nshort breath\n",
        "body weight\n70 kg\n82 kg\n",
        "length of stay\n3 to 5\n6 to 9\n",
        "admitted at\n2024-01-31 10:00\n2024-02-01 11:30\n",
        "heart rate\n70\n82\n",
    ],
)
def test_one_column_may_hold_spaces(content):
    assert list(upload(content).cells) == [content.partition("\n")[0]]


def test_a_header_with_several_unnamed_columns_is_still_the_header():
    result = upload("ward,,,age,\nnorth,a,b,71,c\nsouth,d,e,45,f\n")
    assert (result.cells["ward"], result.cells["age"]) == (["north", "south"], [71, 45])


def test_row_names_with_no_name_above_them():
    rows = "".join(f"{row},{row + 60},36.6\n" for row in range(1, 7))
    assert upload("age,temp\n" + rows).cells["age"] == [61, 62, 63, 64, 65, 66]


def test_unquoted_decimal_commas_do_not_shift_the_columns():
    rows = "".join(f"{row},36,6\n" for row in range(1, 7))
    with refused("ragged_row", "Line 2"):
        upload("patient,temp\n" + rows)


def test_repeated_names_are_told_apart():
    result = upload("a,a,a_2,A\n1,2,3,4\n")
    assert result.cells == {"a": [1], "a_2_": [2], "a_2": [3], "A": [4]}
    assert "repeated" in result.notes


def test_names_that_polars_would_take_for_patterns():
    result = upload('*,^a.*$,"two\nlines"\nx,2,3\n')
    assert result.cells == {"*": ["x"], "^a.*$": [2], "two lines": [3]}
    assert result.table.values("^a.*$").to_list() == [2]


def test_one_column_may_hold_separators():
    assert upload("temp\n36,6\n37,1\n").cells == {"temp": [36.6, 37.1]}
    assert upload("temp\n36,6\n").cells == {"temp": [36.6]}
    assert upload("note\nfell\nok\nbad; worse\n").cells == {"note": ["fell", "ok", "bad; worse"]}


def test_a_patient_is_not_taken_for_a_footer_or_for_units():
    assert len(upload("knee,age\nTotal,70\nPartial,60\nTotal,65\n").table) == 3
    assert len(upload("sex,age,temp\nm,unknown,unknown\nf,60,36.6\nm,50,37\n").table) == 3
    assert len(upload("name,crp\nAnn,N/D\nBo,5\nCy,6\n").table) == 3
    assert len(upload(",crp\nAnn,unknown\nBo,5\nCy,6\n").table) == 3
    assert len(upload("name,age,temp\nAnn,60,36.6\nBo Li,,\n").table) == 2
    assert len(upload(CLEAN + "Total,217,148.9\n", footer_rows=0).table) == 5
    assert len(upload(CLEAN + ",217,148.9\n", footer_rows=0).table) == 5


def test_the_header_and_the_footer_can_be_named():
    content = "a,b,c\n" + CLEAN + "Checked,by,Ann\n"
    assert upload(content, header_row=2, footer_rows=1).cells == CELLS
    with refused("no_header"):
        upload(content, header_row=50)


def test_a_file_with_no_header_is_refused():
    with refused("no_header", "Row 1", "'71'"):
        upload(BODY)


@pytest.mark.parametrize("row", ["east,63", "east,63,39,1", "east,63,39,"])
@pytest.mark.parametrize("before", [0, 500])
def test_a_ragged_row_is_named_by_its_line(row, before):
    content = HEADER + '"two\nlines",1,2\n' + BODY * before + BODY + row + "\n" + BODY * 50
    with small_blocks(), refused("ragged_row", f"Line {8 + 4 * before} "):
        upload(content)


def test_a_short_row_cannot_hide_behind_a_long_one():
    content = HEADER + BODY * 50 + "east,63\neast,63,39,\n" + BODY * 50
    with small_blocks(4_000), refused("ragged_row", "Line 202 "):
        upload(content)


@pytest.mark.parametrize("after", [1, 500])
def test_an_open_quote_does_not_swallow_rows(after):
    with small_blocks(), refused("bad_quotes", "Line 6 "):
        upload(CLEAN + '"east,63,39\n' + BODY * after + '"west",1,2\n')


def test_inch_marks_are_not_quotes():
    content = "height,n\n" + "5'11\",1\n6'2\",2\n" * 100
    with small_blocks():
        assert upload(content).cells["height"] == ["5'11\"", "6'2\""] * 100
