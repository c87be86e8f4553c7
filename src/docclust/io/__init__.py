"""Tables and documents in, tables out, as Arrow record batches. Only `options` loads without pyarrow."""
