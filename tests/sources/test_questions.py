import pytest

from wearbuddy.errors import InputError
from wearbuddy.sources.questions import read_questions

LINES = '{"id": "a", "at": 65.5, "question": "Où, ici?"}\n{"id": "b", "at": 3, "question": "Why?"}\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        LINES,
        "\r\n" + LINES.replace("\n", "\r\n\r\n"),
        '[\n {"ID": "a",\n  "At": "1:05.5", "Question": "Où, ici?"},\n {"id": "b", "at": "3", "question": "Why?"}\n]',
        '{"questions": [' + LINES.replace("}\n{", "},{") + "]}",
        'id,at,question\na,65.5,"Où, ici?"\nb,3,Why?',
        "sep=;\r\nQuestion; AT ;Id;;\r\nOù, ici?;65,5;a;;\r\n;;;;\r\nWhy?;00:00:03;b;;\r\n",
        "Question\n\nid\tat\tquestion\tnotes\na\t1:05,5\tOù, ici?\t\nb\t3\t Why? \tx\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "q").write_bytes(text.encode(encoding))
    read = [(question.id, question.at, question.question) for question in read_questions(tmp_path / "q")]
    assert read == [("a", 65.5, "Où, ici?"), ("b", 3, "Why?")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no records"),
        (LINES + '{"at": 1, "question": "x"', "line 3: not JSON"),
        (LINES + '\n{"at": "soon", "question": "x"}', "line 4: 'soon' is not a time"),
        (LINES + '{"question": "x"}', "line 3: there is no 'at'"),
        (LINES + '{"at": 1, "question": " "}', "line 3: The question is empty"),
        (LINES + '{"at": 1, "question": 5}', "line 3: question: Input should be a valid string"),
        (LINES + '{"id": "a", "at": 1, "question": "x"}', "line 3: the id 'a' is used twice"),
        ("[1, 2]", "line 1: expected an object"),
        ("[" + LINES, "never closed"),
        ("at,question\n1,x\n2,5,y\n", "line 3: more values than columns"),
        ('at,question\n1,"x\n2,y\n', "line 2: .*quot"),
        ("when,what\n1,x\n", "header with a column 'question'"),
        ("at,question\n1," + "x" * 1001, "line 2: .*limit is 1000"),
        ("PK\3\4\0\0", "not a text file"),
    ],
)
def test_anything_else_gets_the_line_and_the_cause(tmp_path, text, message):
    (tmp_path / "q").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_questions(tmp_path / "q")
