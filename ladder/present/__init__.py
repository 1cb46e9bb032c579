"""`ladder present`: a page that draws the same trace events as the terminal."""
