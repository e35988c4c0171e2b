"""smooth-rank and its kin: confidence intervals on cells, which are dropped as they settle."""
