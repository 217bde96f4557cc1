"""How release 0.1.0 read its results, frozen.

A version 1 file holds only raw arrays, from which that release worked out the verdict each time. This copy gives
such a file the numbers and words that it had. So it shares no code with the live methods, and its behaviour must
never change, even where that release was wrong.
"""
