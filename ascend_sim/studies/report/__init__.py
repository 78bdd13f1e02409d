"""The HTML report: one `page` that works offline, for one result or several.

The page holds every interval of every core, *folded* as the timeline has it: each tape once, and the offsets at which
it is played. `assets/unfold.js` only adds those up; it has no model of timing.
"""
