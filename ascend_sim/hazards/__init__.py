"""Races and bad accesses, judged by the program's ordering rather than by one run's timing."""
