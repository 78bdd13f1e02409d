"""Views of one result: as text, HTML, a picture, a trace or msprof's CSV files. A study's views are in its folder.

A *lane* is one pipe of one core on a timeline, and a *slice* one instruction or wait in it. A *selection* is the cores
and the *window* of time that a view shows.
"""
