"""Files: reading text and tables as people really save them, and writing archives and private files."""
