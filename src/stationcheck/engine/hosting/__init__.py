"""What it takes to build and serve a reference implementation."""
