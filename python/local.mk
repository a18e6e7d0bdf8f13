# ---- The Python package ----
