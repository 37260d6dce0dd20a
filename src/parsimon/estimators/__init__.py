"""The public estimators: the only importer of scikit-learn."""
