# ---- libduosort_mpi ----
