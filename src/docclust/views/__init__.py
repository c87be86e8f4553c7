"""Tables, outlines and pictures: plain data in, no clustering."""
