"""Duties that speak first, or learn from the stream: watches, routines, whereabouts and things in the hand."""
