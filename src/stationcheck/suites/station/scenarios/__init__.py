"""What the runner does to a Station, and which clause each observation decides."""
