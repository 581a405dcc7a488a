"""Reading the text in a picture: PP-OCR's graphs, and the geometry and decoding around them."""
