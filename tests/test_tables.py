import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch.errors import Error
from posesearch.tables import MAX_TABLE_BYTES, read_table

SAVED = {
    "clean": "file,time,x\nfilms/é 1.mp4,83.5,1200.25\nb.png,,7\n",
    "semicolons and decimal commas": "file;time;x\nfilms/é 1.mp4;83,5;1200,25\nb.png;;7\n",
    "BOM and CRLF": "\ufefffile,time,x\r\nfilms/é 1.mp4,83.5,1200.25\r\nb.png,,7\r\n",
    "other header": " X ,Notes,FILE,Time\n1200.25,hm,films/é 1.mp4,1:23.5\n7,,b.png\n",
    "title, empty rows": "Poses; 2024,,\n\nfile,time,x,\n,,\nfilms/é 1.mp4,0:01:23.5,1200.25,\nb.png,,7\n,,",
    "tabs": "file\ttime\tx\nfilms\\é 1.mp4\t01:23,5\t1.200,25\nb.png\t\t7\n",
    "exponents and wide digits": "file,time,x\nfilms/é 1.mp4,8.35E+01,1200.25\nb.png,,\uff17\n",
    "separator hint": 'sep=,\nfile,time,x\n"films/é 1.mp4", 83.5, "1,200.25"\nb.png,,7\n',
}


def table(folder, text, encoding="utf-8"):
    (folder / "t.csv").write_bytes(text.encode(encoding))
    rows = read_table(folder / "t.csv", ["file", "x"], ["time", "label"])
    return [(row.file("file"), row.time("time"), row.number("x"), row.text("label")) for row in rows]


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, way):
    assert table(tmp_path, SAVED[way]) == [
        (tmp_path.resolve() / "films" / "é 1.mp4", 83.5, 1200.25, None),
        (tmp_path.resolve() / "b.png", None, 7, None),
    ]


@pytest.mark.parametrize("text", ["file,x\na,1.234\n", "file;x\na;1,234\n", 'file,x\na,"1,234"\nb,"0,5"\n'])
def test_three_decimals_are_decimals_where_the_table_writes_them_so(tmp_path, text):
    assert table(tmp_path, text)[0][2] == 1.234


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no column 'file'"),
        ("title\nfile;y\na;1\n", "has no column 'x'"),
        ("file,x,X\na,1,2\n", "two columns are named 'x'"),
        ("file,x\n\na,left\n", "line 3: x is 'left'"),
        ("file,x\na,nan\n", "line 2: x is 'nan'"),
        ("file,x,time\na,1,1:99\n", "line 2: '1:99' is not a time"),
        ("file,x\na,1,5\n", "line 2 has more cells"),
        ('file,x\na,"1,234"\n', "line 2: x is '1,234', which is ambiguous"),
        ("file;x\na;0,5\nb;1.234\n", "line 3: x is '1.234', which is ambiguous"),
        ('file,x\na,1\n"b,2\nc,3\n', "broken after line 2"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line_and_cause(tmp_path, text, cause):
    with pytest.raises(Error, match=cause):
        table(tmp_path, text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_refused_with_the_way_to_save_it(tmp_path, encoding):
    with pytest.raises(Error, match="CSV UTF-8"):
        table(tmp_path, SAVED["clean"], encoding)


def test_a_missing_or_oversized_table_is_refused(tmp_path):
    with pytest.raises(Error, match="cannot be read"):
        read_table(tmp_path / "t.csv", ["file"])
    with pytest.raises(Error, match="larger than 20 MB"):
        table(tmp_path, "\n" * (MAX_TABLE_BYTES + 1))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.sampled_from(",;\t"), st.lists(st.tuples(st.text('ab,;"\n舞', min_size=1), st.floats(-1e6, 1e6))))
def test_what_a_csv_writer_saves_is_read_back(tmp_path_factory, delimiter, records):
    text, path = io.StringIO(), tmp_path_factory.getbasetemp() / "written.csv"
    csv.writer(text, delimiter=delimiter).writerows([("label", "x"), *records])
    path.write_bytes(text.getvalue().encode())
    read = [(row.text("label"), row.number("x")) for row in read_table(path, ["label", "x"])]
    assert read == [(label.strip() or None, x) for label, x in records]
