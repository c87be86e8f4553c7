"""The product of rows with a dense table."""

from docclust._core.sparse.rows cimport Rows, row_of, score_row


def multiply(Rows rows, const float[:, ::1] table, Py_ssize_t start, Py_ssize_t stop,
             float[:, ::1] products_out):
    """Write rows[start:stop] @ table, from row 0 of the output. The width is a multiple of 8."""
    cdef Py_ssize_t doc
    with nogil:
        for doc in range(start, stop):
            score_row(row_of(rows, doc), &table[0, 0], table.shape[1], &products_out[doc - start, 0])
