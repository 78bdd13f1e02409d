"""C++ Ascend C programs. They run in a child process, whose calls our headers forward to the kernel language.

row      One distinct call: its name, its arguments but for global addresses, and its callers.
symbol   A row's number. The child sends each row once, and from then on a list of symbols and addresses.
stretch  A run of symbols that is recorded once, however often it comes.
context  A line of control in the child: the host program, or one block of a launch.
"""
