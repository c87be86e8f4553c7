import sqlite3
from contextlib import closing

import pytest

import docclust

TEXTS = ["The cat naps", "Cat", None, "Bond prices", "猫在睡觉"]
COUNTER = docclust.TermCounter().fit(TEXTS)


@pytest.fixture(params=[None, sqlite3.Row])
def database(request):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = request.param
        connection.execute("create table notes (id, title, body)")
        connection.executemany("insert into notes values (?, 'Note', ?)", enumerate(TEXTS))
        yield connection


@pytest.mark.parametrize("fetch", [iter, sqlite3.Cursor.fetchall])
def test_rows_of_one_column_are_their_texts(database, fetch):
    counts = COUNTER.transform(fetch(database.execute("select body from notes")))
    assert counts.toarray().tolist() == COUNTER.transform(TEXTS).toarray().tolist()


@pytest.mark.parametrize("columns", ["id, body", "title, body"])
def test_rows_of_several_columns_are_refused(database, columns):
    with pytest.raises(TypeError, match=r"rows of 2 columns.*pass the column with the text"):
        COUNTER.transform(database.execute(f"select {columns} from notes where body is not null"))


def test_tuples_of_words_are_still_tokens():
    assert COUNTER.transform([("cat", "bond"), ("cat", "cat")]).sum(axis=1).tolist() == [2, 2]
