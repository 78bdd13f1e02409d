"""Estimates beside runs on silicon.

An *error* is estimated / measured - 1. The *roofline*, from datasheet peaks alone, is what an estimate has to beat.
"""
