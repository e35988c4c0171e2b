"""Problems whose eta is a formula, or is drawn at random."""
