import datetime
import io
import re
import zipfile
from compression import bz2, gzip, lzma, zstd
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import sharptrim as st
from sharptrim.datasets import layout

PLAIN = "diet,weight\nB,1.5\nA,20\nB,-3.25\nA,4e2\n"
EXPECTED = {"B": [1.5, -3.25], "A": [20, 400]}
ROWS = [["diet", "weight"], ["B", 1.5], ["A", 20], ["B", -3.25], ["A", 400]]


@pytest.fixture
def read(tmp_path):
    """Save text, bytes or a dictionary of sheets, and read it back."""

    def read(content, value="weight", group="diet", **options):
        if isinstance(content, dict):
            path, book = tmp_path / "data.xlsx", openpyxl.Workbook()
            for name, rows in content.items():
                sheet = book.create_sheet(name)
                for row in rows:
                    sheet.append(row)
            book.save(path)
        else:
            path = tmp_path / "data.csv"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return st.read_groups(path, value=value, group=group, **options)

    return read


def to_lists(groups):
    return {label: values.tolist() for label, values in groups.items()}


def make_csv(*entries, sep=","):
    return f"diet{sep}weight\n" + "".join(f'a{sep}"{entry}"\n' for entry in entries)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        *[PLAIN.replace(",", sep) for sep in [";", "\t", "|", "  ", " , "]],
        *[PLAIN.replace("\n", end) for end in ["\r\n", "\r", "\n\n", "\n,\n \n", ",\n"]],
        PLAIN.replace("\n", ",\n").replace(",\n", "\n", 1),
        '"diet" "weight"\n"1" "B" 1.5\n"2" "A" 20\n"3" "B" -3.25\n"4" "A" 400\n',
        "\ufeff" + PLAIN.replace("diet", '"diet"'),
        "\n,\n" + PLAIN,
        ("Title\n\n" + PLAIN).replace("\n", "\r"),
        "Weight of chicks, by diet, 2024, in grams\n\n" + PLAIN,
        "sep=;\n" + PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace("diet,weight", " DIET , Weight\u00a0"),
        PLAIN.replace("B,1.5", " B ,+1.5 ").replace("-", "\u2212"),
        {"Notes": [["see the next sheet"]], "Data": ROWS},
        {"Data": [["Chicks"], [], *[[None, *row] for row in ROWS[:3]], [], [None, "B", "-3.25"],
                  [None, "A", 400]]},
    ],
)  # fmt: skip
def test_equivalent_files_give_the_same_groups(read, content):
    groups = read(content)
    assert to_lists(groups) == EXPECTED
    assert list(groups) == ["B", "A"]
    assert groups["B"].dtype == np.float64 and groups["B"].flags.writeable


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        (make_csv("1,234", "987"), "two ways", {"thousands": ","}, [1234, 987]),
        (make_csv("1,234", "2,500"), 'decimal=","', {"decimal": ","}, [1.234, 2.5]),
        (make_csv("1.234", "2.500", sep=";"), 'thousands="."', {"thousands": "."}, [1234, 2500]),
        (make_csv("1.234", "987", sep="\t"), "two ways", {"decimal": "."}, [1.234, 987]),
        (make_csv("1,234.5", "2"), 'thousands=","', {"thousands": ","}, [1234.5, 2]),
        (
            make_csv("1.234,5", "2", sep=";"),
            'thousands=".", decimal=","',
            {"thousands": "."},
            [1234.5, 2],
        ),
        (make_csv("1\u202f234,5"), 'thousands=" "', {"thousands": " ", "decimal": ","}, [1234.5]),
        (make_csv("1'234.5"), 'thousands="\'"', {"thousands": "'"}, [1234.5]),
        (make_csv(1, 2) + "Total,3\n", "row 4, 'Total'", {"skipfooter": 1}, [1, 2]),
        (make_csv("g", 1), "row 2 has 'g'.*skiprows", {"skiprows": [1]}, [1]),
        ("a,1\na,2\n", "names=", {"names": ["diet", "weight"]}, [1, 2]),
        ("x,y\na,1\n", r"\['x', 'y'\]", {"names": ["diet", "weight"], "header": 0}, [1]),
        ('diet,weight,note\na,1,"\na,2,"\n', "row 2.*quoting=3", {"quoting": 3}, [1, 2]),
        ('diet,weight,note\na,1,"x,\ny, z"\n', "quoting=0", {"quoting": 0}, [1]),
        ("diet:weight\na:1\n", "sep=", {"sep": ":"}, [1]),
        ("diet,weight,é\na,1,\n".encode("cp1252"), "encoding=", {"encoding": "cp1252"}, [1]),
        (make_csv(1).encode("utf-16"), "encoding=", {"encoding": "utf-16"}, [1]),
        ({"x": ROWS, "y": [ROWS[0], ["a", 1]]}, "'x', 'y'.*sheet_name", {"sheet_name": "y"}, [1]),
    ],
)
def test_error_names_the_option_that_resolves_it(read, content, message, options, expected):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert to_lists(read(content, **options)) == {"a": expected}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\n" + make_csv(1, "<0.5"), "row 5 has '<0.5'.*detection limit"),
        (make_csv("1.5", "2,5"), "row 3 has '2,5'.*every decimal mark alike"),
        (make_csv("1.234", "2,5"), "row 3 has '2,5'"),
        (make_csv("inf"), "1 infinite"),
        (make_csv("1e999"), "1 infinite"),
        (make_csv("12%"), "'12%'"),
        ("diet,weight\na,1,5\na,2,5\n", "more entries than the header"),
        ("diet,weight,note\na,1,\na,2,5,\n", "row 3 .* decimals"),
        ("diet,weight\n" + "a,1\n" * 300 + "a,2,5\n", "uneven rows.*line 302"),
        ("diet,weight,age,city\na,2,5,40,\na,3,5,41,\n", "row 2 .* decimals"),
        ("diet,weight\na,True\na,False\n", "row 2 has 'True'"),
        ('diet,weight\na,"1\n', "unclosed quotation"),
        ("diet id weight\na 1 5\na 6\n", "row 3 lacks an entry"),
        ("diet,weight,Weight\na,1,2\n", "2 columns called 'weight'"),
        ("diet,mass\na,1\n", r"\['diet', 'mass'\]"),
        ("", "no row near the top"),
        ("diet,weight\n", "none of the 0 rows"),
        ("diet,weight\na,\n", "none of the 1 rows"),
        ({"x": [ROWS[0], ["a", datetime.date(2024, 5, 1)]]}, "row 2 has '2024-05-01"),
        ({"x": [ROWS[0], ["a", True]]}, "'True'"),
    ],
)
def test_invalid_file_is_refused(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_thousands_mark_must_group_thousands(read):
    with pytest.raises(ValueError, match="'1,5'"):
        read(make_csv("1,234", "1,5"), thousands=",")


@pytest.mark.parametrize("entries", [["1,5", "2,25"], ["1.5", "2.25"], ["1.500", "2.250"]])
def test_one_column_is_one_group(read, entries):
    groups = read("Body mass\n" + "\n\n".join(entries), value="body mass", group=None)
    assert to_lists(groups) == {"Body mass": [1.5, 2.25]}
    assert groups.dropped["empty"] == 1


def test_a_total_is_noticed_without_a_group_column(read):
    content = "name,weight\nMax,1\nEva,2\nGrand total:,3\n"
    with pytest.raises(ValueError, match="skipfooter"):
        read(content, group=None)
    assert to_lists(read(content, group=None, skipfooter=0)) == {"weight": [1, 2, 3]}


def test_every_row_is_kept_or_counted(read):
    content = "diet,weight\na,1\na,\n,\na,NA\n,4\nb,-999.0\na,?\nc\n"
    with pytest.warns(UserWarning, match="6 of 7 rows were left out: 5 with no value and 1 with"):
        groups = read(content, na_values=[-999, "?"])
    assert to_lists(groups) == {"a": [1]}
    assert groups.dropped == {"empty": 1, "no value": 5, "no label": 1}
    assert "No value is left under ['b', 'c']" in repr(groups)


def test_a_missing_value_does_not_reorder_the_groups(read):
    with pytest.warns(UserWarning, match="1 of 3 rows"):
        assert list(read("diet,weight\nb,\na,1\nb,2\n")) == ["b", "a"]


@pytest.mark.parametrize("label", ["NA", "NULL", "."])
def test_missing_code_as_a_label_is_a_group_with_a_warning(read, label):
    content = PLAIN.replace("A", label)
    with pytest.warns(UserWarning, match="na_values") as caught:
        assert list(read(content, na_values=[label])) == ["B", label]
    assert f"na_values={ {'diet': [label]} }" in str(caught[0].message)
    assert list(read(content, na_values={"diet": []})) == ["B", label]
    with pytest.warns(UserWarning, match="2 with no label"):
        assert list(read(content, na_values={"diet": [label]})) == ["B"]


@pytest.mark.parametrize(
    "labels", [["Aa", "aa", "aa."], ["01", "1", "1.0"], ["TRUE", "true"], ["a", "a\0"]]
)
def test_labels_that_look_alike_stay_apart_with_a_warning(read, labels):
    with pytest.warns(UserWarning, match="look alike"):
        assert list(read("diet,weight\n" + "".join(f"{label},1\n" for label in labels))) == labels


def test_a_workbook_keeps_its_labels_and_numbers(read):
    rows = [ROWS[0], [1.0, 1.234], ["02", "2,5"], [2.5, 987], ["<b>$x$</b>", 1]]
    assert to_lists(read({"x": rows})) == {
        "1": [1.234],
        "02": [2.5],
        "2.5": [987],
        "<b>$x$</b>": [1],
    }


def test_options_are_combined(read):
    content = "# note\ndiet,id,weight\na,1,5 # heavy\na,2,6\na,3,7\n"
    groups = read(content, comment="#", nrows=2, usecols=["diet", "weight"])
    assert to_lists(groups) == {"a": [5, 6]}


def test_size_limit_counts_a_workbook_unpacked(read, monkeypatch):
    monkeypatch.setattr(layout, "MAX_BYTES", 10_000)
    for content in [make_csv(*range(2000)), {"x": ROWS}]:
        with pytest.raises(ValueError, match="the limit is 10,000"):
            read(content)


def parse_advice(error):
    """Return each set of options that a message offers, as a user would copy it."""
    option = r'\w+=(?:"[^"]+"|\[.*?\]|False|\d+)'
    return [eval(f"dict({each})") for each in re.findall(rf"{option}(?:, {option})*", str(error))]


SUBTOTALS = "id,diet,weight\nm1,a,4\nm2,a,6\nMean,a,5\nm3,b,7\nm4,b,9\nMean,b,8\n"
TWO = {"a": [4, 6], "b": [7, 9]}


@pytest.mark.parametrize(
    ("content", "choice", "expected"),
    [
        (SUBTOTALS, 0, TWO),
        (SUBTOTALS, 1, {"a": [4, 6, 5], "b": [7, 9, 8]}),
        ("Title\n\n" + SUBTOTALS.replace("m3", "SD,a,1.4\nMax,a,6\nn,a,2\n\nm3"), 0, TWO),
        ("diet,weight\na,4\na,6\nMean,5\nb,7\nb,9\nMean,8\n", 0, TWO),
        ("diet,weight\na,4\na,6\na Total,10\nb,7\nb,9\nb Total,16\nGrand Total,26\n", 0, TWO),
        ("diet,id,weight\na,1,4\nb,2,7\na,3,6\nb,4,9\na,Avg.,5\nb,Avg.,8\n", 0, TWO),
        ("diet,weight\na,4\na,6\nb,7\nb,9\nStd. error,1.04\n", 0, TWO),
        ("diet,weight\na,4\na,6\nb,7\nb,9\nTotal,6.5\n", 0, TWO),
        ("state,diet,weight\nCA,a,4\nNY,a,6\nTX,b,7\nSD,b,9\nTotal,all,26\n", 0, TWO),
        ({"x": [["T"], ROWS[0], ["a", 4], ["a", 6], ["Sum", 10], ["b", 7], ["b", 9]]}, 0, TWO),
        ("id diet age weight\n1 101 a 40 3.5\n2 102 b 41 4.5\n", 0, {"a": [3.5], "b": [4.5]}),
        ("diet,weight\na,1,x\na,2,y\n", 1, {"a": [1, 2]}),
        ("diet,weight,note\na,2,75\n", 0, {"a": [2]}),
        ('diet,weight,ph\na,"2.155","7,1"\na,"1.020","6,9"\na,46,7\n', 1, {"a": [2155, 1020, 46]}),
        ('diet,weight,ph\na,"2.155","7,1"\n', 0, {"a": [2.155]}),
        (make_csv(*[987] * 300, "1.234", sep="\t"), 1, {"a": [987] * 300 + [1234]}),
        (make_csv(*["1.234"] * 300, 987, sep="\t"), 1, {"a": [1234] * 300 + [987]}),
        (make_csv("1.000", "2.000", sep=";"), 1, {"a": [1000, 2000]}),
        (make_csv("1,234", "2,500"), 0, {"a": [1.234, 2.5]}),
        (make_csv("7,5", "1.234,5"), 0, {"a": [7.5, 1234.5]}),
        (make_csv("1.234,5", 2), 0, {"a": [1234.5, 2]}),
        (make_csv("1 234.5", 2), 0, {"a": [1234.5, 2]}),
        ('diet,weight,note\na,1,"\na,2,"\n', 0, {"a": [1, 2]}),
        ('diet,weight,note\na,1,"\na,2,\n', 0, {"a": [1, 2]}),
        ("diet,weight\né,1\n".encode("cp1252"), 0, {"é": [1]}),
        ("diet\tweight\r\né\t1\r\n".encode("utf-16"), 1, {"é": [1]}),
    ],
)
def test_advice_copied_from_a_message_gives_the_right_groups(read, content, choice, expected):
    with pytest.raises(ValueError) as refusal:
        read(content)
    assert to_lists(read(content, **parse_advice(refusal.value)[choice])) == expected


def test_advice_about_summaries_keeps_the_rows_that_were_already_skipped(read):
    content = SUBTOTALS.replace("m1", ",,g\nm1")
    with pytest.raises(ValueError) as refusal:
        read(content, skiprows=[1])
    assert to_lists(read(content, **parse_advice(refusal.value)[0])) == TWO
    with pytest.raises(ValueError, match="row 4, 'Mean'"):
        read(SUBTOTALS + "Source: the lab\n", skipfooter=1)


def test_a_code_that_is_advised_as_missing_is_counted(read):
    with pytest.raises(ValueError) as refusal:
        read(make_csv(1, "?"))
    with pytest.warns(UserWarning, match="1 with no value"):
        assert to_lists(read(make_csv(1, "?"), **parse_advice(refusal.value)[0])) == {"a": [1]}


@pytest.mark.parametrize(
    "captions",
    [
        ["CA", "SD", "NY", "TX"],
        ["Eva", "Ann", "Bo", "Max"],
        ["Average", "Good", "Poor", "Average"],
        ["total", "total", "partial", "partial"],
        ["Y", "Y", "Y", "N"],
        ["SE-1", "SE-2", "NO-1", "NO-2"],
    ],
)
def test_caption_whose_value_is_not_the_statistic_is_data(read, captions):
    rows = zip(captions, "aabb", [-4, 0, 1, 1], strict=True)
    content = "id,diet,weight\n" + "".join("{},{},{}\n".format(*row) for row in rows)
    assert to_lists(read(content)) == {"a": [-4, 0], "b": [1, 1]}


def test_a_table_from_r_keeps_its_columns(read):
    content = '"id" "diet" "age" "weight"\n"1" 101 "a" 40 3.5\n"2" 102 "b" 41 4.5\n'
    for sep in " \t,":
        assert to_lists(read(content.replace(" ", sep))) == {"a": [3.5], "b": [4.5]}


def test_adjacent_integer_columns_are_not_decimals(read):
    assert to_lists(read("diet,weight,age\na,2,75\n")) == {"a": [2]}
    assert to_lists(read("diet,weight,note\na,2.5,75\n")) == {"a": [2.5]}


def make_workbook(rows, modify=lambda sheet: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    modify(book.active)
    book.save(file)
    return file.getvalue()


def test_a_merged_label_covers_its_rows_and_a_merged_value_counts_once(read):
    rows = [ROWS[0], ["a", 4], [None, 6], ["b", 7], ["b", None], [None, 1]]
    content = make_workbook(rows, lambda sheet: [*map(sheet.merge_cells, ["A2:A3", "B4:B5"])])
    with pytest.warns(UserWarning, match="1 with no value and 1 with no label"):
        assert to_lists(read(content)) == {"a": [4, 6], "b": [7]}


def test_older_and_open_workbooks(read):
    directory = Path(__file__).parent
    assert to_lists(read((directory / "merged.xls").read_bytes())) == {"a": [4, 6], "b": [7.5]}
    for content in [(directory / "merged.ods").read_bytes(), "diet,weight\na,4\n,6\nb,7.5\n,9\n"]:
        with pytest.warns(UserWarning, match="2 row.* were given the one above"):
            assert to_lists(read(content)) == {"a": [4, 6], "b": [7.5, 9]}


def test_error_values_are_missing_in_text_and_workbooks(read):
    rows = [ROWS[0], ["a", 1], ["a", "#DIV/0!"], ["#N/A", 2], ["#REF!", 3]]
    for content in make_workbook(rows), "".join(f"{label},{value}\n" for label, value in rows):
        with pytest.warns(UserWarning, match="1 with no value and 2 with no label"):
            assert to_lists(read(content)) == {"a": [1]}


def test_formulas_without_a_stored_value_are_reported(read):
    with pytest.warns(UserWarning, match="2 formula"):
        groups = read(make_workbook([["weight"], [1], ["=A2*2"], ["=A2*3"]]), group=None)
    assert to_lists(groups) == {"weight": [1]}


def test_hidden_rows_are_read_and_counted(read):
    content = make_workbook(ROWS, lambda sheet: sheet.row_dimensions.group(3, 4, hidden=True))
    with pytest.warns(UserWarning, match="2 row.* hidden"):
        assert to_lists(read(content)) == EXPECTED


STACKED = "diet,weight\na,1\n\na,2\ndiet,weight\na,3\n# late\na,-999\na,4\n"


@pytest.mark.filterwarnings("ignore:read_groups")
@pytest.mark.parametrize(
    "options",
    [
        {"header": 3},
        {"header": 3, "na_values": {1: [-999]}},
        {"header": 3, "na_values": {"weight": -999}},
        {"skiprows": 4, "nrows": 2},
        {"skiprows": [0, 1, 3, 5]},
        {"nrows": 2},
        {"nrows": 2, "usecols": [0, 1], "delimiter": ","},
        {"skiprows": 5, "header": None, "names": ["diet", "weight"]},
        {"header": 5, "names": ["diet", "weight"], "sep": r"\s*,"},
    ],
)
@pytest.mark.filterwarnings("ignore::pandas.errors.ParserWarning")
def test_options_select_the_same_rows_as_in_pandas(read, options):
    expected = pd.read_csv(io.StringIO(STACKED), comment="#", **options)["weight"].dropna()
    assert to_lists(read(STACKED, comment="#", **options)) == {"a": expected.tolist()}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (PLAIN, {"header": 1}, "header="),
        (PLAIN, {"header": [0, 1]}, "header must be a number"),
        (PLAIN, {"na_values": {"wieght": [-999]}}, "na_values names 'wieght'"),
        (PLAIN, {"parse_dates": ["diet"]}, "unexpected keyword argument 'parse_dates'"),
        (PLAIN, {"sheet_name": 0}, "unexpected keyword argument 'sheet_name'"),
        (PLAIN, {"usecols": [0]}, "usecols="),
        (PLAIN, {"skiprows": bool}, "skiprows= as a list"),
        ("diet,weight\n#\n# why\na,?\n", {"comment": "#"}, "row 4 has '[?]'"),
        ({"x": ROWS}, {"sheet_name": "y"}, r"sheet_name= \(the sheets are \['Sheet', 'x'\]"),
        ({"x": ROWS}, {"usecols": "A:B"}, "usecols= as a list"),
        ({"x": ROWS}, {"sep": ";"}, "unexpected keyword argument 'sep'"),
    ],
)
def test_an_option_that_is_not_honoured_is_refused_by_name(read, content, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        read(content, **options)


def test_usecols_picks_one_of_two_tables_side_by_side(read):
    assert to_lists(read("diet,weight,diet,weight\na,1,b,2\n", usecols=[2, 3])) == {"b": [2]}


def test_compressed_and_open_files(tmp_path):
    sources = [io.StringIO(PLAIN), io.BytesIO(PLAIN.encode()), io.BytesIO(make_workbook(ROWS))]
    for suffix, module in {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}.items():
        sources.append(tmp_path / f"data.csv.{suffix}")
        sources[-1].write_bytes(module.compress(PLAIN.encode()))
    for source in sources:
        assert to_lists(st.read_groups(source, value="weight", group="diet")) == EXPECTED


def test_archive_or_damaged_workbook_is_identified(read):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("data.csv", PLAIN)
    for content in [file.getvalue(), make_workbook(ROWS)[:900]]:
        with pytest.raises(ValueError, match="damaged or locked, or an archive"):
            read(content)


@pytest.mark.parametrize("form", [{}, {"sep": ";", "decimal": ","}, {"float_format": "%.3f"}])
def test_many_rows_and_labels_agree_with_pandas(read, form):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"diet": rng.integers(300, size=3000), "weight": rng.normal(9, 2, 3000)})
    frame = frame.round(3)
    expected = {str(label): x.tolist() for label, x in frame.groupby("diet", sort=False)["weight"]}
    assert [*to_lists(read(frame.to_csv(**form))).items()] == [*expected.items()]


@pytest.mark.parametrize(
    ("captions", "values"),
    [
        ("Good Poor Avg Good", [1.25, 9.75, 5.25, 5.5]),  # Near the mean, but not to its digits.
        ("Good Poor Avg Good", [1, 2, 3, 1]),  # Within five units, but not near the mean.
        ("Good Poor Avg Avg", [1, 5, 3, 3]),  # A group has one mean.
        ("Good Poor Avg Good Poor Avg Good Avg", [1, 5, 3, 2, 4, 9, 1, 8]),
    ],
)
def test_a_grade_that_happens_to_be_near_the_mean_is_data(read, captions, values):
    rows = "".join(
        f"{caption},a,{x}\n" for caption, x in zip(captions.split(), values, strict=True)
    )
    assert to_lists(read("grade,diet,weight\n" + rows)) == {"a": values}


def test_a_word_in_a_column_that_does_not_name_the_rows_is_data(read):
    content = (
        "id,grade,diet,weight,note\n1,Good,a,1,\n2,Poor,a,3,\n3,Good,a,2,mean\n4,Average,a,9,\n"
    )
    assert to_lists(read(content)) == {"a": [1, 3, 2, 9]}


@pytest.mark.parametrize("content", ["weight\n1.5\nNA\n", "id weight\n1 1.5\n2 NA\n"])
def test_na_is_neither_an_empty_row_nor_a_short_one(read, content):
    with pytest.warns(UserWarning, match="1 with no value"):
        assert to_lists(read(content, group=None)) == {"weight": [1.5]}


def test_point_as_thousands_separator(read):
    assert to_lists(read(make_csv("1.234", "2.500"), thousands=".")) == {"a": [1234, 2500]}


def test_a_quoted_header_over_rows_that_end_in_a_separator_has_no_row_names(read):
    assert to_lists(read('"diet","weight"\na,1,\nb,2,\n')) == {"a": [1], "b": [2]}


def test_a_header_merged_downwards_is_no_label(read):
    content = make_workbook(
        [ROWS[0], [None, None], ["a", 4]], lambda sheet: sheet.merge_cells("A1:A2")
    )
    assert read(content).notes == []


def test_one_row_without_a_label_is_not_given_one(read):
    with pytest.warns(UserWarning, match="1 with no label"):
        assert to_lists(read("diet,weight\na,1\n,2\nb,3\n")) == {"a": [1], "b": [3]}


def test_point_is_a_decimal_point_in_a_comma_separated_file(read):
    content = "diet,weight\na,1.234\na,987\nb,2.125\n"
    assert to_lists(read(content)) == {"a": [1.234, 987], "b": [2.125]}
    assert to_lists(read(content.replace("987", "\u2212987"))) == {"a": [1.234, -987], "b": [2.125]}


def test_group_called_total_is_read_unless_it_is_a_total(read):
    content = "diet,weight\nPartial,3\nPartial,4\nNone,1\nNone,2\nTotal,9\n"
    assert to_lists(read(content))["Total"] == [9]
    with pytest.raises(ValueError, match="summary"):
        read(content.replace("9", "10"))


def test_total_is_found_beside_data_whose_label_names_a_statistic(read):
    with pytest.raises(ValueError, match=r"skiprows=\[5\]"):
        read("diet,weight\nCA,4\nCA,6\nSD,7\nSD,9\nTotal,26\n")


@pytest.mark.parametrize("entry", ["$206.72", "45%", "3 - Fair"])
def test_number_with_a_unit_is_not_advised_to_be_missing(read, entry):
    with pytest.raises(ValueError, match="Remove any unit") as refusal:
        read(make_csv(entry))
    assert "na_values" not in str(refusal.value)


def test_wide_file_with_columns_of_unequal_length(read):
    with pytest.warns(UserWarning, match="1 of 4 entries"):
        groups = read("Ctl,Drug\n1,3\n2,\n", value=["ctl", "drug"], group=None, paired=False)
    assert to_lists(groups) == {"Ctl": [1, 2], "Drug": [3]}


def test_every_design_keyword_is_passed_to_split_groups(read):
    frame = st.load_dataset("rat_pups").assign(w=lambda pups: 1 / pups["litter_size"] ** 2)
    design = {"group": ["dose", "sex"], "cluster": "litter", "sampling_weights": "w"}
    expected = st.split_groups(frame, value="weight", covariates="litter_size", **design)
    groups = read(frame.to_csv(sep=";", decimal=","), covariates="litter_size", **design)
    assert to_lists(groups) == to_lists(expected) and groups.factor_names == ("dose", "sex")
    for part in expected.design:
        for label, array in getattr(expected, part).items():
            np.testing.assert_allclose(getattr(groups, part)[label], array)


def test_covariate_is_text_only_if_no_entry_is_a_number(read):
    content = "diet,weight,site,age\na,1,x,30\na,2,y,?\na,3,n/a,50\n"
    with pytest.warns(UserWarning, match="1 with no covariate"):
        assert read(content, covariates="site").covariate_names == ("site=y",)
    with pytest.raises(ValueError, match="row 3 has '[?]'"):
        read(content, covariates="age")


def test_replicate_subcolumns_are_refused(read):
    rows = [["Control", None, None, "Drug", None, None], [1, 2, 3, 4, 5, 6]]
    for content in "Control,,,Drug,,\n1,2,3,4,5,6\n", make_workbook(rows):
        with pytest.raises(ValueError, match="'Control' is followed by an unnamed column"):
            read(content, value="Control", group=None)
        assert to_lists(read(content, value="Control", group=None, usecols=[0])) == {"Control": [1]}


def test_hidden_sheet_is_read_only_by_name(read):
    def hide_sheet(sheet):
        sheet.parent.active = sheet.parent.create_sheet("Notes")
        sheet.sheet_state = "hidden"

    content = make_workbook(ROWS, hide_sheet)
    with pytest.raises(ValueError, match="a hidden one must be named"):
        read(content)
    assert to_lists(read(content, sheet_name="Sheet")) == EXPECTED


def test_empty_merged_cell_below_the_data(read):
    assert (
        to_lists(read(make_workbook(ROWS, lambda sheet: sheet.merge_cells("A9:B10")))) == EXPECTED
    )


def test_hidden_row_in_a_workbook_with_an_invalid_style(read):
    content = make_workbook(ROWS, lambda sheet: sheet.row_dimensions.group(3, 3, hidden=True))
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as original, zipfile.ZipFile(file, "w") as archive:
        for name in original.namelist():
            archive.writestr(name, original.read(name).replace(b'"gray125"', b'"invalid"'))
    with pytest.warns(UserWarning, match="1 row.* hidden"):
        assert to_lists(read(file.getvalue())) == EXPECTED


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_file_that_pandas_parses_in_blocks_keeps_its_labels_and_row_numbers(read, newline):
    rows = ["Title", "", "diet,weight", *["01,12345.5", "1,2"] * 400_000, "", "1,?", "01,7"]
    content = newline.join(rows)
    with pytest.raises(ValueError, match="row 800005 has '[?]'"):
        read(content)
    with pytest.warns(UserWarning, match="look alike"):
        groups = read(content, na_values="?")
    assert to_lists(groups) == {"01": [12345.5] * 400_000 + [7], "1": [2] * 400_000}
    assert groups.dropped == {"empty": 1, "no value": 1, "no label": 0}


def test_long_separator_and_long_field(read):
    assert to_lists(read(PLAIN.replace(",", "::"), sep="::")) == EXPECTED
    assert to_lists(read(f"diet,weight,text\na,1,{'x' * 200_000}\n")) == {"a": [1]}


def test_comment_character_inside_quotation_marks_is_text(read):
    content = "diet,weight\n'a#1',2 # late\n"
    assert to_lists(read(content, comment="#", quotechar="'")) == {"a#1": [2]}


def test_plain_caption_among_identifiers_is_a_summary_whatever_its_value(read):
    rows = [["id", "weight"], ["m1", 1], ["m2", 2], ["m3", 4], ["Mean", 9]]
    with pytest.raises(ValueError, match="row 5, 'Mean'"):
        read({"x": [[None, *row] for row in rows]}, group=None)


def test_summary_row_of_a_wide_file_is_refused(read):
    content = "id,before,after\n1,4,5\n2,6,9\nMean,5,7\n"
    with pytest.raises(ValueError, match=r"skiprows=\[3\]"):
        read(content, value=["before", "after"], group=None, paired=True)
