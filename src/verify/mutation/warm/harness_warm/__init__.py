"""A fork server that runs the tests of pytest or unittest once per mutant."""
