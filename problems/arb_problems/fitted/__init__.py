"""Problems whose eta is a curve fitted to a table of labelled rows."""
