"""The bridge to scikit-learn, which is imported only when one of its models is used."""
