"""The family's workbench, a web page, as its owner uses it in a browser."""
